package caflags

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// The priority expander's ConfigMap, and the key of its document.
const (
	PriorityConfigMap = "cluster-autoscaler-priority-expander"
	PriorityKey       = "priorities"
)

// Priorities holds, for each priority, the patterns of the groups that have it.
type Priorities map[int][]*regexp.Regexp

// ParsePriorities reads the priority expander's document.
func ParsePriorities(document string) (Priorities, error) {
	var written map[int][]string
	if err := yaml.Unmarshal([]byte(document), &written); err != nil || len(written) == 0 {
		return nil, errors.New(`it must map numbers to lists of patterns, as in 10: [".*spot.*"]`)
	}
	priorities := Priorities{}
	for priority, patterns := range written {
		for _, pattern := range patterns {
			compiled, err := regexp.Compile(pattern)
			if err != nil {
				return nil, err
			}
			priorities[priority] = append(priorities[priority], compiled)
		}
	}
	return priorities, nil
}

// Of returns the highest priority that a group has, if it has any.
func (p Priorities) Of(group string) (highest int, listed bool) {
	for priority, patterns := range p {
		if (!listed || priority > highest) &&
			slices.ContainsFunc(patterns, func(r *regexp.Regexp) bool { return r.MatchString(group) }) {
			highest, listed = priority, true
		}
	}
	return highest, listed
}

// ByPriority reports whether the priority expander is among those asked for.
func (f *Flags) ByPriority() bool {
	expanders, _ := f.Lookup("expander")
	return slices.Contains(strings.Split(expanders, ","), "priority")
}

// Namespace is where it keeps and finds its ConfigMaps.
func (f *Flags) Namespace() string {
	namespace, _ := f.Lookup("namespace")
	return cmp.Or(namespace, "kube-system")
}

// checkExpander refuses what cluster-autoscaler would only log, before it picks groups at random.
func (f *Flags) checkExpander(objects []scenarios.Object) []catalog.Problem {
	if !f.ByPriority() {
		return nil
	}
	for i, o := range objects {
		if o.Kind != "ConfigMap" || o.Metadata.Name != PriorityConfigMap || o.Metadata.Namespace != f.Namespace() {
			continue
		}
		if _, err := ParsePriorities(o.Data[PriorityKey]); err != nil {
			return []catalog.Problem{
				{Path: fmt.Sprintf("objects[%d].data.%s", i, PriorityKey), Message: fmt.Sprintf("data.%s: %v", PriorityKey, err)},
			}
		}
		return nil
	}
	flag := f.Given[slices.IndexFunc(f.Given, func(flag Flag) bool { return flag.Name == "expander" })]
	return []catalog.Problem{
		problem(
			flag.Index,
			"the priority expander needs the ConfigMap %s in the namespace %s; add it under objects",
			PriorityConfigMap,
			f.Namespace(),
		),
	}
}
