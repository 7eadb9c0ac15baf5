package world

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Condition is the status of a Node's Ready condition.
type Condition string

// The statuses. A Node is False while it starts, and Unknown while its kubelet is silent.
const (
	True    Condition = "True"
	False   Condition = "False"
	Unknown Condition = "Unknown"
)

// The effects of a taint.
const (
	NoSchedule       = "NoSchedule"
	PreferNoSchedule = "PreferNoSchedule"
	NoExecute        = "NoExecute"
)

// NodeSpec is the part of a Node that clients can write. Its maps and slices are replaced, never
// changed in place.
type NodeSpec struct {
	Labels, Annotations map[string]string
	Taints              []scenarios.Taint
	Unschedulable       bool
	ProviderID          string
}

// Node is a Kubernetes Node.
type Node struct {
	// Name is its name in Kubernetes.
	Name    string
	UID     string
	Server  *Server
	Created time.Duration
	NodeSpec
	Ready Condition
	// Transition is when Ready last changed.
	Transition time.Duration
	// Pods holds those bound to it, terminating ones too, and Used is what they request.
	Pods    []*Pod
	Used    Resources
	Removed bool
	// Finalized is set while it has a finalizer, and Deleting once that holds up its deletion.
	Finalized, Deleting bool
	// Stripped is set once a step has taken its last finalizer off.
	Stripped bool
	// AwaitsDevices is set until it offers its extended resources.
	AwaitsDevices bool
	// Agents counts the start-up taints and device plugins that are still to finish.
	Agents int
}

// HasTaint reports whether the node has a taint with that key.
func (s NodeSpec) HasTaint(key string) bool {
	return slices.ContainsFunc(s.Taints, func(t scenarios.Taint) bool { return t.Key == key })
}

// Equal reports whether two specs say the same.
func (s NodeSpec) Equal(other NodeSpec) bool {
	return s.Unschedulable == other.Unschedulable && s.ProviderID == other.ProviderID &&
		slices.Equal(s.Taints, other.Taints) &&
		maps.Equal(s.Labels, other.Labels) &&
		maps.Equal(s.Annotations, other.Annotations)
}

// SpecOf returns the labels and the lasting taints that a server's group gives its node.
func (w *World) SpecOf(s *Server) NodeSpec {
	if s.Group.Pool != nil {
		return NodeSpec{Labels: maps.Clone(s.Labels), Taints: s.Taints}
	}
	g := nodeshape.AsShape(s.Group.Spec, s.Shaped().InstanceOverride)
	return NodeSpec{Labels: w.Naming.NodeLabels(g, s.Zone), Taints: g.Taints}
}

// Template returns what the autoscaler is told of the nodes of an empty group, in its first zone.
func (w *World) Template(g *Group) NodeSpec {
	return NodeSpec{Labels: w.Naming.ToldLabels(g.Spec, g.Spec.Zones[0]), Taints: nodeshape.Told(g.Spec).Taints}
}

// Zone returns the node's zone label.
func (s NodeSpec) Zone() string { return s.Labels[wellknown.ZoneLabel] }

// Starting reports whether a start-up taint or a device plugin still holds the node back.
func (n *Node) Starting() bool { return n.Agents > 0 }

// RecordNode enters a node's coming, change or going.
func (w *World) RecordNode(n *Node, kind Kind, text string) {
	switch s := n.Server; kind {
	case NodeRegistered:
		s.Node, s.LastNode, w.nodes[n.Name] = n, n, n
	case NodeRemoved:
		s.Node = nil
		delete(w.nodes, n.Name)
	}
	w.touch(n.Server, Change{Kind: kind, Node: n, Text: text})
}

// NewNodes returns a stand-in for each sort of node that the group can launch, once it has started.
func (w *World) NewNodes(g *Group) []*Node {
	if g.standIns == nil && g.Pool != nil {
		g.standIns = w.poolStandIns(g)
	}
	if g.standIns != nil {
		return g.standIns
	}
	for _, zone := range g.Spec.Zones {
		for i := range g.Shapes {
			s := &Server{Group: g, Zone: zone, Identity: Identity{Shape: i}}
			n := &Node{Server: s, NodeSpec: w.SpecOf(s), Removed: true}
			n.Labels[corev1.LabelHostname] = "(new)"
			g.standIns = append(g.standIns, n)
		}
	}
	return g.standIns
}
