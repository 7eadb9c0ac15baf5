package caflags

import (
	"fmt"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// NodeSpec is one --nodes flag.
type NodeSpec struct {
	catalog.Range
	// Name is the scenario's name for the group, and ID the provider's.
	Name, ID string

	index int
}

// String returns the value of the flag.
func (s NodeSpec) String() string { return fmt.Sprintf("%d:%d:%s", s.Min, s.Max, s.ID) }

// Discovery is one --node-group-auto-discovery flag.
type Discovery struct {
	catalog.Selector

	index int
}

// GroupArgs returns the flags that name the scenario's managed groups, for a command line that has
// no group flag, and otherwise nothing. Groups that declare themselves need none.
func (f *Flags) GroupArgs() []string { return slices.Clone(f.groupArgs) }

func (f *Flags) nameGroups(groups []scenarios.Group) {
	if f.provider.SelfDeclaring {
		return
	}
	f.Nodes = NodeSpecs(f.Cloud, groups)
	for _, spec := range f.Nodes {
		f.groupArgs = append(f.groupArgs, "--nodes="+spec.String())
	}
}

// ParseForUpstream is Parse for cluster-autoscaler's own providers. If the scenario leaves the naming
// of groups to us, and the provider cannot take --nodes, it names them by discovery.
func ParseForUpstream(sc *scenarios.Scenario) (*Flags, error) {
	flags, err := Parse(sc)
	if err != nil || flags.provider.Discovery.InPlaceOfNodes == nil || len(flags.GroupArgs()) == 0 {
		return flags, err
	}
	discovery := "--node-group-auto-discovery=" + flags.provider.Discovery.InPlaceOfNodes(sc.AllGroups())
	discovering := *sc
	discovering.Autoscaler.Args = append(slices.Clone(sc.Autoscaler.Args), discovery)
	return Parse(&discovering)
}

// NodeSpecs returns the --nodes flag of each managed group.
func NodeSpecs(cloud string, groups []scenarios.Group) (specs []NodeSpec) {
	provider := registry.Profile(cloud).Provider
	for _, g := range groups {
		if g.Managed {
			bounds := catalog.Range{Min: g.Min, Max: g.Max}
			specs = append(specs, NodeSpec{Range: bounds, Name: g.Name, ID: groupID(provider, g)})
		}
	}
	return specs
}

func groupID(provider catalog.Provider, g scenarios.Group) string {
	if provider.GroupID == nil {
		return g.Name
	}
	return provider.GroupID(g)
}

func (f *Flags) addNodes(index int, value string) error {
	parts := strings.SplitN(value, ":", 3)
	if len(parts) != 3 || parts[2] == "" {
		return fmt.Errorf("%q is not MIN:MAX:GROUP", value)
	}
	bounds, err := catalog.ParseRange(parts[0], parts[1])
	if err != nil {
		return err
	}
	if f.provider.SelfDeclaring {
		f.warn(index, "--nodes has no effect on %s, where each group states its own bounds", f.Cloud)
		return nil
	}
	spec := NodeSpec{Range: bounds, Name: parts[2], ID: parts[2], index: index}
	if f.provider.ParseGroupID != nil {
		spec.Name, spec.ID, err = f.provider.ParseGroupID(parts[2])
		if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(f.Nodes, func(s NodeSpec) bool { return s.ID == spec.ID }) {
		return fmt.Errorf("the group %s is named twice", spec.Name)
	}
	f.Nodes = append(f.Nodes, spec)
	return nil
}

func (f *Flags) addDiscovery(index int, value string) error {
	if f.provider.Discovery.Parse == nil {
		return fmt.Errorf("simrun knows no way to discover groups on %s; leave the flag out", f.Cloud)
	}
	selector, err := f.provider.Discovery.Read(value)
	if err == nil {
		f.Discovery = append(f.Discovery, Discovery{selector, index})
	}
	return err
}

// checkGroups holds the group flags against the scenario's groups.
func (f *Flags) checkGroups() (problems []catalog.Problem) {
	const bystander = "this flag covers the group %s, which says managed: false"
	refuse := func(index int, format string, args ...any) {
		problems = append(problems, problem(index, format, args...))
	}
	oneSpelling := f.provider.GroupID != nil && f.provider.ParseGroupID == nil
	for n, spec := range f.Nodes {
		i := slices.IndexFunc(f.groups, func(g scenarios.Group) bool { return g.Name == spec.Name })
		if oneSpelling {
			i = slices.IndexFunc(f.groups, func(g scenarios.Group) bool { return f.provider.GroupID(g) == spec.ID })
		}
		if i >= 0 {
			f.Nodes[n].Name = f.groups[i].Name
		}
		switch {
		case i < 0 && oneSpelling:
			var ids []string
			for _, g := range f.groups {
				ids = append(ids, f.provider.GroupID(g))
			}
			refuse(spec.index, "--nodes: the scenario has no group %q; it has %s", spec.ID, strings.Join(ids, ", "))
		case i < 0:
			refuse(spec.index, "--nodes: the scenario has no group %q", spec.Name)
		case spec.ID != groupID(f.provider, f.groups[i]):
			spec.ID = groupID(f.provider, f.groups[i])
			refuse(spec.index, "--nodes: the group %s is elsewhere: write %s", spec.Name, spec)
		case !f.groups[i].Managed:
			refuse(spec.index, bystander, f.groups[i].Name)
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
				refuse(d.index, bystander, g.Name)
			}
		}
		if !found {
			f.warn(d.index, "--node-group-auto-discovery finds none of the scenario's groups%s", f.provider.Discovery.Hint)
		}
	}
	if f.provider.Discovery.Exclusive && len(f.Nodes) > 0 && len(f.Discovery) > 0 {
		refuse(f.Discovery[0].index, "%s takes --nodes or --node-group-auto-discovery, not both", f.Cloud)
	}
	return problems
}

func (f *Flags) discovers(d Discovery, g scenarios.Group) bool {
	return (g.Managed || !f.provider.SelfDeclaring) && d.Finds(f.provider.Discovery.Describe(g))
}
