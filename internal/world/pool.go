package world

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Pool is what the owner has asked of a group that has no target, such as a NodePool. The autoscaler launches
// and ends its servers one by one, and its Target only counts the live ones. An edit makes a new Pool.
type Pool struct {
	// Labels and Taints go on its new nodes.
	Labels map[string]string
	Taints []scenarios.Taint
	// Shapes and Zones are those that it has the means to launch, and Admits reports whether its
	// requirements allow for a node with these labels.
	Shapes []*Shape
	Zones  []string
	Admits func(labels map[string]string) bool
	// MinValues is how many values of a label a launch must have to choose from.
	MinValues map[string]int
	Limits    corev1.ResourceList
	// Budget returns how many of so many nodes may be disrupted for a reason.
	Budget func(reason string, at time.Time, nodes int) int
	// ConsolidateAfter may be Never. OnlyEmpty is set if no node with pods is to be consolidated.
	ConsolidateAfter time.Duration
	OnlyEmpty        bool
	// Static is set if its size is stated, and does not follow the pods.
	Static bool
	// Template sums up the settings whose change calls for new nodes.
	Template string

	// Since is when it took effect, and Before what it replaced, if anything.
	Since  time.Duration
	Before *Pool
}

// SetPool makes a group a pool, or edits it. Its shapes must be from AddShape.
func (w *World) SetPool(g *Group, p *Pool) {
	p.Since, p.Before = w.now, g.Pool
	g.Pool, g.standIns, g.Target, g.Min = p, nil, g.Count.Live, 0
	g.Spec.Zones = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.Spec.Zones, p.Zones))))
	if p.Before == nil {
		p.Since, g.Disruptions = g.Created, map[string]int{}
		return
	}
	w.Emit(Change{Kind: PoolChanged, Group: g})
}

// AddShape adds a sort of server to a pool.
func (w *World) AddShape(g *Group, s *Shape) {
	s.Index, s.Weight = len(g.Shapes), 1
	w.measure(s)
	g.Shapes = append(g.Shapes, s)
}

// MachineLabels returns the labels of a pool's node of some shape in one of the scenario's zones.
func (w *World) MachineLabels(g *Group, s *Shape, zone string) map[string]string {
	labels := maps.Clone(g.Pool.Labels)
	maps.Copy(labels, s.Labels)
	maps.Copy(labels, w.Naming.ZoneLabels(zone))
	labels[wellknown.ZoneLabel] = w.CloudZone(zone)
	return labels
}

func (w *World) poolStandIns(g *Group) []*Node {
	nodes := []*Node{}
	for _, shape := range g.Pool.Shapes {
		for _, zone := range g.Pool.Zones {
			if labels := w.MachineLabels(g, shape, zone); g.Pool.Admits(labels) {
				labels[corev1.LabelHostname] = "(new)"
				s := &Server{Group: g, Zone: zone, Identity: Identity{Shape: shape.Index}}
				nodes = append(nodes, &Node{Server: s, NodeSpec: NodeSpec{Labels: labels, Taints: g.Pool.Taints}, Removed: true})
			}
		}
	}
	return nodes
}

// LaunchInPool starts a server for whoever is acting now. Admit it first.
func (w *World) LaunchInPool(g *Group, zone string, id Identity) *Server {
	return w.launch(g, zone, id, true, true)
}

// CanLaunchLike reports whether no fault would refuse a server such as s.
func (w *World) CanLaunchLike(s *Server) bool {
	return w.refuser(s.Group, s.Shaped(), s.Zone, 1) == nil
}
