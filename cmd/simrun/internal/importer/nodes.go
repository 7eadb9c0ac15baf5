package importer

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/scenarios"
)

// optOuts are the annotations by which a node is kept from each autoscaler. Escalator's takes any text as its reason.
var optOuts = []string{
	"cluster-autoscaler.kubernetes.io/scale-down-disabled", karpenter.DoNotDisrupt, noDelete,
}

const noDelete = "atlassian.com/no-delete"

func (d *Dump) addNode(n *corev1.Node) {
	if earlier := d.nodes[n.Name]; earlier != nil && earlier.Spec.ProviderID != n.Spec.ProviderID {
		d.notes.add("of several nodes with one name, only the last is kept", n.Name)
	}
	annotations := only(n.Annotations, append([]string{ownerKind, ownerName}, optOuts...)...)
	if annotations[noDelete] != "" {
		annotations[noDelete] = "true"
	}
	d.nodes[n.Name] = &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels, Annotations: annotations},
		Spec:       corev1.NodeSpec{ProviderID: n.Spec.ProviderID, Taints: n.Spec.Taints},
		Status:     corev1.NodeStatus{Allocatable: n.Status.Allocatable},
	}
	if n.Spec.Unschedulable || slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	}) {
		d.notes.add("unready and cordoned nodes start Ready and schedulable", n.Name)
	}
}

// firstZones returns the zone of each of a group's first nodes, in the order of their names.
func firstZones(g scenarios.Group) (zones []string) {
	for _, like := range g.FirstNodes {
		zones = append(zones, slices.Repeat([]string{like.Zone}, like.Count)...)
	}
	for i := len(zones); i < g.Size; i++ {
		zones = append(zones, g.Zones[i%len(g.Zones)])
	}
	return zones
}

func weighted(g scenarios.Group) bool {
	return slices.ContainsFunc(g.MixedInstances, func(o scenarios.InstanceOverride) bool { return o.Weight > 1 })
}

// keepNodes gives each node's opt-outs to a simulated one of its zone, and tells of the zones and types that
// cannot be kept.
func (im *importer) keepNodes(sc *scenarios.Scenario) {
	for i, g := range sc.Groups {
		nodes, free := im.groups[i].nodes, firstZones(g)
		im.noteTypes(g, nodes)
		if weighted(g) {
			// How many servers fill its size depends on their types, but there is a first.
			free = free[:min(len(free), 1)]
		}
		surplus := map[string]int{}
		for _, zone := range free {
			surplus[zone]--
		}
		for _, n := range nodes {
			zone, annotations := im.zone(realZone(n)), only(n.Annotations, optOuts...)
			surplus[zone]++
			if len(annotations) == 0 {
				continue
			}
			index := slices.Index(free, zone)
			if index < 0 {
				index = slices.IndexFunc(free, func(zone string) bool { return zone != "" })
			}
			if index < 0 {
				im.notes.add("nodes lose their annotation against scale-down, which a patch step can set again", n.Name)
				continue
			}
			free[index] = ""
			sc.Timeline = append(sc.Timeline, annotate(g.Name, index, annotations))
		}
		if len(g.Zones) > 1 && slices.ContainsFunc(slices.Collect(maps.Values(surplus)), func(n int) bool { return n != 0 }) {
			im.notes.add("groups whose nodes are not dealt out to their zones in turn start as if they were", g.Name)
		}
	}
}

func annotate(group string, index int, annotations map[string]string) scenarios.Step {
	// Text always has a JSON form.
	merge, _ := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Annotations: annotations}})
	return scenarios.Step{Nth: 1, Patch: &scenarios.Patch{
		Nodes:  scenarios.Nodes{Group: group, Node: group + "-" + strconv.Itoa(index)},
		Object: scenarios.ObjectNode, Merge: merge,
	}}
}
