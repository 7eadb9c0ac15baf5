package world

import (
	"maps"
	"slices"
	"time"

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

const (
	notReadyTaint      = "node.kubernetes.io/not-ready"
	unreachableTaint   = "node.kubernetes.io/unreachable"
	unschedulableTaint = "node.kubernetes.io/unschedulable"
	shutdownTaint      = "node.cloudprovider.kubernetes.io/shutdown"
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

	// ports and claims count what its pods use, and tallied is the spec by which the tallies count it.
	ports   map[hostPort]int
	claims  map[*Claim]int
	tallied *NodeSpec
	offered bool
	// agents counts the start-up taints and device plugins that are still to finish.
	agents int
	// evictingCause is who gave it its latest NoExecute taint.
	evictingCause Cause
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

func (w *World) register(s *Server, at time.Duration) {
	if stale := w.nodes[s.NodeName]; stale != nil {
		w.RemoveNode(stale)
	}
	n := &Node{
		Name: s.NodeName, UID: w.UUID("node/" + s.Name), Server: s, Created: at, Transition: at,
		NodeSpec: w.SpecOf(s), Ready: False,
	}
	if s.kubelet.booted {
		n.Ready = True
	}
	maps.Copy(n.Labels, s.Labels)
	maps.Copy(n.Labels, s.Group.Spec.Labels)
	n.Labels["kubernetes.io/hostname"] = n.Name
	// A kubelet always sets this, and cluster-autoscaler counts on a Node having some annotation.
	n.Annotations = map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
	maps.Copy(n.Annotations, s.Annotations)
	n.ProviderID = s.ProviderID
	if w.started {
		w.startAgents(n)
	}
	n.Taints = n.conditionTaints()
	s.Node, s.LastNode, w.nodes[n.Name] = n, n, n
	w.zone(s.Zone).count(n, +1)
	w.touch(s, Change{Kind: NodeRegistered, Node: n})
	if w.started {
		w.nodeChanged(n)
	}
}

// EditNode applies a client's write.
func (w *World) EditNode(n *Node, spec NodeSpec) { w.editNode(n, spec, "") }

func (w *World) editNode(n *Node, spec NodeSpec, text string) {
	if n.Removed || spec.Equal(n.NodeSpec) {
		return
	}
	newlyEvicts := func(t scenarios.Taint) bool { return t.Effect == NoExecute && !slices.Contains(n.Taints, t) }
	if slices.ContainsFunc(spec.Taints, newlyEvicts) {
		n.evictingCause = w.cause
	}
	n.NodeSpec = spec
	w.touch(n.Server, Change{Kind: NodeChanged, Node: n, Text: text})
	w.nodeChanged(n)
	if !slices.Equal(n.Taints, n.conditionTaints()) {
		w.As(Cause{}, func() { w.After(controllerLag, func() { w.syncTaints(n) }) })
	}
}

// controllerLag is how long the node lifecycle controller takes to taint a cordoned node.
const controllerLag = 20 * time.Millisecond

func (w *World) syncTaints(n *Node) {
	spec := n.NodeSpec
	spec.Taints = n.conditionTaints()
	w.EditNode(n, spec)
}

// conditionTaints returns the node's taints with those that mirror its state put right.
func (n *Node) conditionTaints() []scenarios.Taint {
	s := n.Server
	taints := n.Taints
	for _, rule := range []struct {
		key, effect string
		wanted      bool
	}{
		{notReadyTaint, NoSchedule, n.Ready == False},
		{unreachableTaint, NoSchedule, n.Ready == Unknown},
		{unreachableTaint, NoExecute, n.Ready == Unknown && s.kubelet.evicting},
		{shutdownTaint, NoSchedule, n.Ready == Unknown && s.kubelet.seenStopped},
		{unschedulableTaint, NoSchedule, n.Unschedulable},
	} {
		i := slices.IndexFunc(taints, func(t scenarios.Taint) bool { return t.Key == rule.key && t.Effect == rule.effect })
		switch {
		case rule.wanted && i < 0:
			taints = append(slices.Clip(taints), scenarios.Taint{Key: rule.key, Effect: rule.effect})
		case !rule.wanted && i >= 0:
			taints = slices.Delete(slices.Clone(taints), i, i+1)
		}
	}
	return taints
}

func (w *World) setReady(n *Node, ready Condition) {
	if n.Ready == ready {
		return
	}
	z := w.zone(n.Server.Zone)
	z.count(n, -1)
	n.Ready, n.Transition = ready, w.now
	z.count(n, +1)
	n.Taints = n.conditionTaints()
	w.touch(n.Server, Change{Kind: NodeChanged, Node: n})
	w.refreshPods(n)
	w.nodeChanged(n)
}

// nodeChanged lets the controllers that watch nodes react.
func (w *World) nodeChanged(n *Node) {
	w.syncDaemons(n)
	w.evictIntolerant(n)
	w.offer(n)
}

// SetFinalized records what a client's write has made of a Node's finalizers and of its deletion.
func (w *World) SetFinalized(n *Node, finalized, deleting bool) {
	n.Stripped = !finalized && (n.Stripped || n.Finalized && w.cause.Actor == Scenario)
	n.Finalized = finalized
	if deleting && !n.Deleting {
		n.Deleting = true
		w.touch(n.Server, Change{Kind: NodeChanged, Node: n, Text: "has its Node deleted, which a finalizer holds up"})
	}
}

// DeleteNode removes a Node as soon as it has no finalizer.
func (w *World) DeleteNode(n *Node) {
	if n.Finalized {
		w.SetFinalized(n, true, true)
	} else {
		w.RemoveNode(n)
	}
}

// orphanGrace is how long pod garbage collection leaves the pods of a missing Node.
const orphanGrace = 50 * time.Second

// RemoveNode ends a Node, whatever its finalizers. Its kubelet does not register again.
func (w *World) RemoveNode(n *Node) {
	if n.Removed {
		return
	}
	n.Removed = true
	n.Server.Node = nil
	delete(w.nodes, n.Name)
	w.zone(n.Server.Zone).count(n, -1)
	w.touch(n.Server, Change{Kind: NodeRemoved, Node: n})
	// Its pods and its zone no longer count against others, and a nominee must look elsewhere.
	if slices.ContainsFunc(w.scheduler.nominees, func(p *Pod) bool { return p.Nominated == n }) ||
		slices.ContainsFunc(w.Workloads, func(wl *Workload) bool { return wl.Pending > 0 && wl.Particular() }) {
		w.wakeScheduler()
	}
	if len(n.Pods) > 0 {
		w.After(orphanGrace, func() {
			for _, p := range slices.Clone(n.Pods) {
				w.removePod(p)
			}
		})
	}
}

// Zone returns the node's zone label.
func (s NodeSpec) Zone() string { return s.Labels[wellknown.ZoneLabel] }
