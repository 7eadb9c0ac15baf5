package caflags

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/scenarios"
)

// NodeSpec is one --nodes flag.
type NodeSpec struct {
	Range
	Name string
	// Project and Zone are set on Compute Engine, where the flag holds a URL.
	Project, Zone string

	index int
}

// Discovery is one --node-group-auto-discovery flag. Only its cloud's fields are set.
type Discovery struct {
	// Tags must all be on an Auto Scaling group. An empty value matches any.
	Tags map[string]string
	// Names matches the name of an instance group, and Range bounds each such group.
	Names *regexp.Regexp
	Range
	// Roles are those of Magnum node groups.
	Roles []string
	// Namespace, ClusterName and Labels select Cluster API objects, where they are set.
	Namespace, ClusterName string
	Labels                 map[string]string

	index int
}

// GroupArgs returns the flags that name the scenario's managed groups, for a command line that has
// no group flag, and otherwise nothing. Cluster API needs none: it finds groups by their annotations.
func (f *Flags) GroupArgs() []string { return slices.Clone(f.groupArgs) }

func (f *Flags) nameGroups(groups []scenarios.Group) {
	if f.Cloud == scenarios.ClusterAPI {
		return
	}
	f.Nodes = NodeSpecs(f.Cloud, groups)
	for _, spec := range f.Nodes {
		f.groupArgs = append(f.groupArgs, "--nodes="+spec.String())
	}
}

// ParseForUpstream is Parse for cluster-autoscaler's own providers. It names Magnum's groups by
// discovery, if the scenario leaves that to us: from 1.35, that provider panics on a group that --nodes names.
func ParseForUpstream(sc *scenarios.Scenario) (*Flags, error) {
	flags, err := Parse(sc)
	if err != nil || sc.Cloud != scenarios.Magnum || len(flags.GroupArgs()) == 0 {
		return flags, err
	}
	roles := []string{site.MagnumRole}
	for _, g := range sc.AllGroups() {
		if role := g.CloudTags[site.MagnumRoleTag]; g.Managed && role != "" && !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	discovering := *sc
	discovering.Autoscaler.Args = append(slices.Clone(sc.Autoscaler.Args), "--node-group-auto-discovery=magnum:role="+strings.Join(roles, ","))
	return Parse(&discovering)
}

// NodeSpecs returns the --nodes flag of each managed group.
func NodeSpecs(cloud string, groups []scenarios.Group) (specs []NodeSpec) {
	for _, g := range groups {
		if g.Managed {
			specs = append(specs, NodeSpec{Range: Range{g.Min, g.Max}, Name: g.Name}.at(cloud, g))
		}
	}
	return specs
}

// at gives the flag the group's place, where the cloud needs one.
func (s NodeSpec) at(cloud string, g scenarios.Group) NodeSpec {
	if cloud == scenarios.GCE {
		s.Project, s.Zone = site.GCEProject, site.Zone(cloud, g.Zones[0])
	}
	return s
}

// String returns the value of the flag.
func (s NodeSpec) String() string {
	name := s.Name
	if s.Zone != "" {
		name = "https://www.googleapis.com/compute/v1/projects/" + s.Project + "/zones/" + s.Zone + "/instanceGroups/" + name
	}
	return fmt.Sprintf("%d:%d:%s", s.Min, s.Max, name)
}

var instanceGroupURL = regexp.MustCompile(`^https://.*/projects/([^/]+)/zones/([^/]+)/instanceGroups/([^/]+)$`)

func (f *Flags) addNodes(index int, value string) error {
	parts := strings.SplitN(value, ":", 3)
	if len(parts) != 3 || parts[2] == "" {
		return fmt.Errorf("%q is not MIN:MAX:GROUP", value)
	}
	bounds, err := parseRange(parts[0], parts[1])
	if err != nil {
		return err
	}
	spec := NodeSpec{Range: bounds, Name: parts[2], index: index}
	switch f.Cloud {
	case scenarios.ClusterAPI:
		f.warn(index, "--nodes has no effect on Cluster API, where a group's annotations hold its bounds")
		return nil
	case scenarios.GCE:
		match := instanceGroupURL.FindStringSubmatch(spec.Name)
		if match == nil {
			return fmt.Errorf("%q is not the URL of an instance group: write %s", spec.Name,
				NodeSpec{Range: bounds, Name: "NAME", Project: site.GCEProject, Zone: "ZONE"})
		}
		spec.Project, spec.Zone, spec.Name = match[1], match[2], match[3]
	}
	if slices.ContainsFunc(f.Nodes, func(s NodeSpec) bool { return s.Name == spec.Name && s.Zone == spec.Zone }) {
		return fmt.Errorf("the group %s is named twice", spec.Name)
	}
	f.Nodes = append(f.Nodes, spec)
	return nil
}

var discoveryForms = map[string]string{
	scenarios.AWS:        "asg:tag=KEY[=VALUE],...",
	scenarios.ClusterAPI: "clusterapi:KEY=VALUE,...",
	scenarios.GCE:        "mig:namePrefix=PREFIX,min=N,max=N",
	scenarios.Magnum:     "magnum:role=ROLE,...",
}

func (f *Flags) addDiscovery(index int, value string) error {
	form, known := discoveryForms[f.Cloud]
	if !known {
		return errors.New("--cloud-provider must be aws, clusterapi, gce or magnum")
	}
	malformed := fmt.Errorf("%q is not %s", value, form)
	kind, _, _ := strings.Cut(form, ":")
	settings, ok := strings.CutPrefix(value, kind+":")
	if !ok {
		return malformed
	}
	d := Discovery{index: index}
	switch f.Cloud {
	case scenarios.AWS:
		settings, ok = strings.CutPrefix(settings, "tag=")
		d.Tags, _ = pairs(settings)
		ok = ok && len(d.Tags) > 0
	case scenarios.Magnum:
		settings, ok = strings.CutPrefix(settings, "role=")
		d.Roles = strings.Split(settings, ",")
		ok = ok && !slices.Contains(d.Roles, "")
	case scenarios.ClusterAPI:
		d.Labels, ok = pairs(settings)
		d.Namespace, d.ClusterName = d.Labels["namespace"], d.Labels["clusterName"]
		delete(d.Labels, "namespace")
		delete(d.Labels, "clusterName")
	case scenarios.GCE:
		if err := d.parsePrefix(settings); err != nil {
			return fmt.Errorf("%w: %w", malformed, err)
		}
	}
	if !ok {
		return malformed
	}
	f.Discovery = append(f.Discovery, d)
	return nil
}

func (d *Discovery) parsePrefix(settings string) (err error) {
	values, _ := pairs(settings)
	if _, given := values["min"]; !given {
		values["min"] = "0"
	}
	if len(values) != 3 || values["namePrefix"] == "" || values["max"] == "" {
		return errors.New("it takes namePrefix, max and optionally min")
	}
	if d.Range, err = parseRange(values["min"], values["max"]); err != nil {
		return err
	}
	if d.Max == 0 {
		return errors.New("the maximum must be at least 1")
	}
	d.Names, err = regexp.Compile("^" + values["namePrefix"] + ".+")
	return err
}

// pairs reads k=v,k=v, and reports whether every key had a value.
func pairs(list string) (values map[string]string, complete bool) {
	values, complete = map[string]string{}, true
	for item := range strings.SplitSeq(list, ",") {
		if item != "" {
			key, value, ok := strings.Cut(item, "=")
			values[key], complete = value, complete && ok
		}
	}
	return values, complete
}

// checkGroups holds the group flags against the scenario's groups.
func (f *Flags) checkGroups() (problems []catalogue.Problem) {
	const bystander = "this flag covers the group %s, which says managed: false"
	for _, spec := range f.Nodes {
		i := slices.IndexFunc(f.groups, func(g scenarios.Group) bool { return g.Name == spec.Name })
		if i < 0 {
			problems = append(problems, problem(spec.index, "--nodes: the scenario has no group %q", spec.Name))
			continue
		}
		if want := spec.at(f.Cloud, f.groups[i]); want != spec {
			problems = append(problems, problem(spec.index, "--nodes: the group %s is elsewhere: write %s", spec.Name, want))
		} else if !f.groups[i].Managed {
			problems = append(problems, problem(spec.index, bystander, spec.Name))
		}
	}
	for _, d := range f.Discovery {
		found := false
		for _, g := range f.groups {
			if !f.discovers(d, g) {
				continue
			}
			found = true
			if !g.Managed {
				problems = append(problems, problem(d.index, bystander, g.Name))
			}
		}
		if !found {
			f.warn(d.index, "--node-group-auto-discovery finds none of the scenario's groups%s", discoveryHints[f.Cloud])
		}
	}
	if f.Cloud == scenarios.Magnum && len(f.Nodes) > 0 && len(f.Discovery) > 0 {
		problems = append(problems, problem(f.Discovery[0].index, "Magnum takes --nodes or --node-group-auto-discovery, not both"))
	}
	return problems
}

var discoveryHints = map[string]string{
	scenarios.AWS:        ", whose tags are " + site.AWSEnabledTag + ", " + site.AWSClusterTag + " and their cloudTags",
	scenarios.ClusterAPI: ", which have namespace=" + site.ClusterAPINamespace + " and clusterName=" + site.Cluster + ", unless their cloudTags set " + site.ClusterNameLabel,
	scenarios.Magnum:     ", whose role is " + site.MagnumRole + " unless their cloudTags set it",
}

// discovers goes by what the flag asks for: a prefix covers every zone, whatever --regional says.
func (f *Flags) discovers(d Discovery, g scenarios.Group) bool {
	tags := site.CloudTags(f.Cloud, g)
	switch f.Cloud {
	case scenarios.GCE:
		return d.Names.MatchString(g.Name)
	case scenarios.Magnum:
		return slices.Contains(d.Roles, tags[site.MagnumRoleTag])
	case scenarios.AWS:
		return d.Matches(tags)
	default:
		return g.Managed && d.Selects(site.ClusterAPINamespace, tags[site.ClusterNameLabel], tags)
	}
}

// Matches reports whether an Auto Scaling group with these tags is discovered.
func (d Discovery) Matches(tags map[string]string) bool {
	for key, want := range d.Tags {
		if got, ok := tags[key]; !ok || want != "" && got != want {
			return false
		}
	}
	return true
}

// Selects reports whether a Cluster API object is discovered.
func (d Discovery) Selects(namespace, cluster string, labels map[string]string) bool {
	return site.Matches(d.Labels, labels) && (d.Namespace == "" || d.Namespace == namespace) && (d.ClusterName == "" || d.ClusterName == cluster)
}
