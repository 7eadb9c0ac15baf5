package aws

import (
	"slices"
	"strconv"
	"strings"
)

// ec2Filter is met by any of its values. A request's filters must all be met.
type ec2Filter struct {
	name   string
	values []string
}

type filters []ec2Filter

func (q query) filters() (all filters) {
	for i, name := range q.fields("Filter", ".Name") {
		all = append(all, ec2Filter{name, q.list("Filter." + strconv.Itoa(i+1) + ".Value")})
	}
	return all
}

func (all filters) values(name string) (values []string) {
	for _, f := range all {
		if f.name == name {
			values = append(values, f.values...)
		}
	}
	return values
}

// String is the same in whatever order a client sends them.
func (all filters) String() string {
	var parts []string
	for _, f := range all {
		parts = append(parts, f.name+"="+strings.Join(slices.Sorted(slices.Values(f.values)), ","))
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// unknown returns the name of a filter that is not about tags, nor one of those given, or "".
func (all filters) unknown(known ...string) string {
	for _, f := range all {
		if f.name != "tag-key" && !strings.HasPrefix(f.name, "tag:") && !slices.Contains(known, f.name) {
			return f.name
		}
	}
	return ""
}

// match holds the filters against something's tags, and its other fields by the filters' names.
func (all filters) match(tags map[string]string, field func(name string) string) bool {
	return !slices.ContainsFunc(all, func(f ec2Filter) bool {
		return !slices.ContainsFunc(f.values, func(value string) bool {
			if key, isTag := strings.CutPrefix(f.name, "tag:"); isTag {
				has, tagged := tags[key]
				return tagged && has == value
			}
			if _, tagged := tags[value]; f.name == "tag-key" {
				return tagged
			}
			return field(f.name) == value
		})
	})
}

// tags reads prefix.1.Key, prefix.1.Value and so on.
func (q query) tags(prefix string) map[string]string {
	tags := map[string]string{}
	for i, key := range q.fields(prefix, ".Key") {
		tags[key] = q.Get(prefix + "." + strconv.Itoa(i+1) + ".Value")
	}
	return tags
}

// tagsFor returns the tags that a request specifies for one type of resource.
func (q query) tagsFor(resourceType string) map[string]string {
	i := slices.Index(q.fields("TagSpecification", ".ResourceType"), resourceType)
	return q.tags("TagSpecification." + strconv.Itoa(i+1) + ".Tag")
}

type ec2Tag struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`
}

func ec2Tags(tags map[string]string) (all []ec2Tag) {
	for key, value := range tags {
		all = append(all, ec2Tag{key, value})
	}
	slices.SortFunc(all, func(a, b ec2Tag) int { return strings.Compare(a.Key, b.Key) })
	return all
}
