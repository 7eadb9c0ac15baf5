package fake

import (
	"maps"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// GroupSpec is a group as its scenario wrote it.
type GroupSpec struct {
	Name     string
	Min, Max int
	// Managed is set if the autoscaler is meant to scale it.
	Managed bool
	// Zones holds the cloud's names for them.
	Zones []string
	// InstanceType is empty unless the scenario gives one.
	InstanceType string
	Tags         map[string]string
	// Template is what Group.Template returns.
	Template *corev1.Node
}

// Setup is what an autoscaler is given for one scenario.
type Setup struct {
	// Env is added to Profile.Env.
	Env []string
	// CloudConfig, unless it is empty, replaces Profile.CloudConfig.
	CloudConfig string
}

// Discovery tells simrun which groups a --node-group-auto-discovery flag is meant to find.
type Discovery struct {
	// Form shows the grammar, as in pool:tag=KEY.
	Form string
	// Parse reads what follows the first colon.
	Parse func(settings string) (Selector, error)
}

// Selector is one such flag. Its zero value finds every group.
type Selector struct {
	// Name, if not nil, must match the group's.
	Name *regexp.Regexp
	// Tags holds the cloudTags that a group must have, each with the values that will do. With none, any will.
	Tags map[string][]string
	// Min and Max are the bounds that the flag gives to those groups. Max is 0 if it gives none.
	Min, Max int
}

func (p Profile) naming() nodeshape.Naming { return nodeshape.Naming{ZonePrefix: p.ZonePrefix} }

func (p Profile) describe(g scenarios.Group) GroupSpec {
	spec := GroupSpec{
		Name: g.Name, Min: g.Min, Max: g.Max, Managed: g.Managed, InstanceType: g.InstanceType,
		Tags: maps.Clone(g.CloudTags), Template: p.template(g),
	}
	for _, zone := range g.Zones {
		spec.Zones = append(spec.Zones, p.naming().Zone(zone))
	}
	return spec
}

func (p Profile) template(g scenarios.Group) *corev1.Node {
	told := nodeshape.Told(g)
	offers := manifest.ResourceList(told.CPU, told.Memory, told.Resources)
	offers[corev1.ResourcePods] = *resource.NewQuantity(int64(nodeshape.PodLimit(told)), resource.DecimalSI)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: p.naming().ToldLabels(g, g.Zones[0])},
		Status:     corev1.NodeStatus{Capacity: offers, Allocatable: offers.DeepCopy()},
	}
	for _, t := range told.Taints {
		taint := corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)}
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
	return node
}

func (p Profile) provider() catalog.Provider {
	provider := catalog.Provider{Config: p.CloudConfig, SelfDeclaring: p.DeclaresGroups, Discovery: p.Discovery.grammar()}
	if p.GroupID != nil {
		provider.GroupID = func(g scenarios.Group) string { return p.GroupID(p.describe(g)) }
	}
	if p.Configure != nil {
		provider.Configure = func(groups []scenarios.Group) (catalog.Setup, error) {
			var specs []GroupSpec
			for _, g := range groups {
				specs = append(specs, p.describe(g))
			}
			setup, err := p.Configure(specs)
			return catalog.Setup{Env: setup.Env, Config: setup.CloudConfig}, err
		}
	}
	return provider
}

func (d Discovery) grammar() catalog.Discovery {
	if d.Parse == nil {
		return catalog.Discovery{}
	}
	return catalog.Discovery{
		Form: d.Form,
		Parse: func(settings string) (catalog.Selector, error) {
			s, err := d.Parse(settings)
			selector := catalog.Selector{Name: s.Name, Tags: s.Tags}
			if s.Max > 0 {
				selector.Bounds = &catalog.Range{Min: s.Min, Max: s.Max}
			}
			return selector, err
		},
		Describe: func(g scenarios.Group) catalog.Discoverable {
			return catalog.Discoverable{Name: g.Name, Tags: g.CloudTags}
		},
	}
}
