package importer

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// shapesOf returns the types of a group's nodes, or nil if some node has none.
func (im *importer) shapesOf(g *group) (shapes []scenarios.InstanceOverride) {
	seen := map[string]bool{}
	for _, n := range g.nodes {
		name := n.Labels[wellknown.InstanceTypeLabel]
		if name == "" {
			return nil
		}
		if !seen[name] {
			seen[name], shapes = true, append(shapes, im.shapeOf(name, g))
		}
	}
	return shapes
}

// shapeOf sizes a type by a node that has it, best one of the group's own. Otherwise it goes by the name.
func (im *importer) shapeOf(instanceType string, g *group) scenarios.InstanceOverride {
	cpu, memory, _ := guessSize(instanceType)
	nodes := slices.Clone(g.nodes)
	for _, name := range sortedKeys(im.nodes) {
		nodes = append(nodes, im.nodes[name])
	}
	same := slices.IndexFunc(nodes, func(n *corev1.Node) bool { return n.Labels[wellknown.InstanceTypeLabel] == instanceType })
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
		if (s.CPU > 0 || s.Memory > 0) && len(g.nodes) > 0 {
			im.notes.add("groups with nodes of several sizes start with each type in turn", g.Name)
		}
		g.MixedInstances = append(g.MixedInstances, s)
	}
}
