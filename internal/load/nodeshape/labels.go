package nodeshape

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Naming is how one cloud names its zones and labels its nodes.
type Naming struct {
	// ZonePrefix comes before a scenario's short name for a zone, such as a.
	ZonePrefix string
	// SpotKey and SpotValue are the label of a spot node. The key is empty if the cloud has no such nodes.
	SpotKey, SpotValue string
	// OwnLabels are the keys that only this cloud puts on its nodes.
	OwnLabels []string
	// GroupsOwn returns the labels that the cloud gives the nodes of some groups. It may be nil.
	GroupsOwn func(scenarios.Group) map[string]string
	// ZoneLabels returns the further labels of a zone on the nodes of a pool. It is nil on a cloud without pools.
	ZoneLabels func(zone string) map[string]string
	// ToleratesResources is set if its API server lets a pod tolerate the taints named for its extended resources.
	ToleratesResources bool
	// LabelTag and ResourceTag, if not empty, start the keys of the tags that describe an empty group's nodes.
	LabelTag, ResourceTag string
}

// Zone returns the cloud's name for a scenario's zone.
func (n Naming) Zone(zone string) string {
	return n.ZonePrefix + strings.TrimPrefix(zone, n.ZonePrefix)
}

// MakesUp reports whether the cloud gives a label its value as a node starts. Neither a template nor
// an invariant knows that value beforehand, so a selector can use it only if every group states it.
func (n Naming) MakesUp(key string) bool {
	return key == wellknown.InstanceTypeLabel || key == corev1.LabelHostname || key == corev1.LabelTopologyRegion ||
		slices.Contains(n.OwnLabels, key)
}

// NodeLabels returns the labels of a group's node in one of the scenario's zones, less its host name.
func (n Naming) NodeLabels(g scenarios.Group, zone string) map[string]string {
	all := map[string]string{
		corev1.LabelOSStable:   "linux",
		corev1.LabelArchStable: "amd64",
		wellknown.ZoneLabel:    n.Zone(zone),
	}
	if g.InstanceType != "" {
		all[wellknown.InstanceTypeLabel] = g.InstanceType
	}
	if n.GroupsOwn != nil {
		maps.Copy(all, n.GroupsOwn(g))
	}
	if g.Spot {
		all[n.SpotKey] = n.SpotValue
	}
	maps.Copy(all, GroupLabels(g))
	return all
}

// NodeSelector returns the selector of a workload's pods.
func (n Naming) NodeSelector(groups []scenarios.Group, w scenarios.Workload) map[string]string {
	selector := map[string]string{}
	maps.Copy(selector, w.NodeSelector)
	if zone, ok := selector[wellknown.ZoneLabel]; ok {
		selector[wellknown.ZoneLabel] = n.Zone(zone)
	}
	for i := range groups {
		if groups[i].Name == w.Group {
			maps.Copy(selector, GroupLabels(groups[i]))
		}
	}
	if w.Zone != "" {
		selector[wellknown.ZoneLabel] = n.Zone(w.Zone)
	}
	return selector
}

// Selects reports whether a selector matches a group's nodes in any of its zones.
func (n Naming) Selects(selector map[string]string, g scenarios.Group) bool {
	return slices.ContainsFunc(Shapes(g), func(s scenarios.InstanceOverride) bool {
		return slices.ContainsFunc(
			g.Zones,
			func(zone string) bool { return Matches(selector, n.NodeLabels(AsShape(g, s), zone)) },
		)
	})
}

// Matches reports whether an object's labels include all of a selector's.
func Matches(selector, has map[string]string) bool {
	return labels.ValidatedSetSelector(selector).Matches(labels.Set(has))
}

// GroupLabels returns the labels that all nodes of a group share. A workload that names the group
// selects on all of them.
func GroupLabels(g scenarios.Group) map[string]string {
	all := map[string]string{wellknown.GroupLabel: g.Name}
	maps.Copy(all, g.Labels)
	return all
}

// PodLimit is how many pods one of the group's nodes takes.
func PodLimit(g scenarios.Group) int {
	if limit, ok := g.Resources["pods"]; ok {
		return limit
	}
	return wellknown.MaxPods
}
