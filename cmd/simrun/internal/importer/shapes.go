package importer

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// shapesOf returns the types of a group's nodes, or nil if some node has none.
func (im *importer) shapesOf(g *group) (shapes []scenarios.InstanceOverride) {
	counts := typeCounts(g.nodes)
	if counts[""] > 0 {
		return nil
	}
	for _, name := range sortedKeys(counts) {
		shapes = append(shapes, im.shapeOf(name, g))
	}
	// The first nodes take the types in turn, so the commonest goes first.
	slices.SortStableFunc(shapes, func(a, b scenarios.InstanceOverride) int {
		return counts[b.InstanceType] - counts[a.InstanceType]
	})
	return shapes
}

func typeCounts(nodes []*corev1.Node) map[string]int {
	counts := map[string]int{}
	for _, n := range nodes {
		counts[n.Labels[wellknown.InstanceTypeLabel]]++
	}
	return counts
}

// noteTypes tells of a group whose first nodes will not be of the types that its real ones are.
func (im *importer) noteTypes(g scenarios.Group, nodes []*corev1.Node) {
	dealt := map[string]int{}
	for i := 0; i < len(nodes) && len(g.MixedInstances) > 0; i++ {
		dealt[g.MixedInstances[i%len(g.MixedInstances)].InstanceType]++
	}
	if len(dealt) > 0 && !maps.Equal(dealt, typeCounts(nodes)) {
		im.notes.add("groups with nodes of several types start with each type in turn", g.Name)
	}
}

// shapeOf sizes a type by a node that has it, best one of the group's own. Otherwise it goes by the name.
func (im *importer) shapeOf(instanceType string, g *group) scenarios.InstanceOverride {
	cpu, memory, _ := guessSize(instanceType)
	nodes := slices.Clone(g.nodes)
	for _, name := range sortedKeys(im.nodes) {
		nodes = append(nodes, im.nodes[name])
	}
	same := slices.IndexFunc(
		nodes,
		func(n *corev1.Node) bool { return n.Labels[wellknown.InstanceTypeLabel] == instanceType },
	)
	if same < 0 {
		same = slices.IndexFunc(nodes, func(n *corev1.Node) bool {
			otherCPU, otherMemory, _ := guessSize(n.Labels[wellknown.InstanceTypeLabel])
			return cpu > 0 && otherCPU == cpu && otherMemory == memory
		})
	}
	if same >= 0 {
		offered := nodes[same].Status.Allocatable
		cpu, memory = scenarios.MilliCPU(offered.Cpu().MilliValue()), wholeMiB(scenarios.Bytes(offered.Memory().Value()))
	}
	return scenarios.InstanceOverride{
		InstanceType: instanceType,
		Weight:       1,
		CPU:          cmp.Or(cpu, g.CPU),
		Memory:       cmp.Or(memory, g.Memory),
	}
}

// wholeMiB rounds up, since mebibytes read better than a kubelet's kibibytes.
func wholeMiB(memory scenarios.Bytes) scenarios.Bytes { return (memory + 1<<20 - 1) >> 20 << 20 }

// mix gives a group its types, and leaves out of each what the group already says.
func (im *importer) mix(g *group, shapes []scenarios.InstanceOverride) {
	g.InstanceType, g.MixedInstances = "", nil
	if len(shapes) == 1 && shapes[0].Weight == 1 {
		g.InstanceType = shapes[0].InstanceType
		return
	}
	for _, s := range shapes {
		if s.CPU == g.CPU*scenarios.MilliCPU(s.Weight) {
			s.CPU = 0
		}
		if s.Memory == g.Memory*scenarios.Bytes(s.Weight) {
			s.Memory = 0
		}
		g.MixedInstances = append(g.MixedInstances, s)
	}
}

// price gives a group's types the cloud's list prices, where it knows them.
func (im *importer) price(g *group) {
	listed := func(name string) float64 {
		if im.cloud.LookUpType == nil {
			return 0
		}
		t, _ := im.cloud.LookUpType(name)
		return map[bool]float64{false: t.Price, true: t.SpotPrice}[g.Spot]
	}
	g.Price = listed(g.InstanceType)
	for i, s := range g.MixedInstances {
		g.MixedInstances[i].Price = listed(s.InstanceType)
	}
}
