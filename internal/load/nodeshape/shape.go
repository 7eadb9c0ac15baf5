// Package nodeshape works out the sizes and labels of the nodes that a group makes.
package nodeshape

import (
	"cmp"
	"maps"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Shapes returns the sorts of server that a group launches, the preferred one first, with no field left out.
func Shapes(g scenarios.Group) []scenarios.InstanceOverride {
	if len(g.MixedInstances) == 0 {
		return []scenarios.InstanceOverride{
			{InstanceType: g.InstanceType, Weight: 1, CPU: g.CPU, Memory: g.Memory, Price: g.Price},
		}
	}
	var shapes []scenarios.InstanceOverride
	for _, s := range g.MixedInstances {
		s.Weight = max(s.Weight, 1)
		s.CPU = cmp.Or(s.CPU, g.CPU*scenarios.MilliCPU(s.Weight))
		s.Memory = cmp.Or(s.Memory, g.Memory*scenarios.Bytes(s.Weight))
		s.Price = cmp.Or(s.Price, g.Price*float64(s.Weight))
		shapes = append(shapes, s)
	}
	return shapes
}

// AsShape returns the group as it would be if it launched only that shape.
func AsShape(g scenarios.Group, s scenarios.InstanceOverride) scenarios.Group {
	g.InstanceType, g.CPU, g.Memory, g.Price, g.MixedInstances = s.InstanceType, s.CPU, s.Memory, s.Price, nil
	return g
}

// Told returns the group as the autoscaler is told of it while it is empty.
func Told(g scenarios.Group) scenarios.Group {
	g = AsShape(g, Shapes(g)[0])
	if t := g.Template; t != nil {
		g.Labels, g.Taints, g.Resources = t.Labels, t.Taints, t.Resources
		g.CPU, g.Memory = cmp.Or(t.CPU, g.CPU), cmp.Or(t.Memory, g.Memory)
	}
	return g
}

// ToldLabels is NodeLabels for what the autoscaler is told of an empty group.
func (n Naming) ToldLabels(g scenarios.Group, zone string) map[string]string {
	all := n.NodeLabels(Told(g), zone)
	if g.Template != nil {
		delete(all, wellknown.GroupLabel)
		maps.Copy(all, g.Template.Labels)
	}
	return all
}
