package world

import (
	"maps"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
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

// Node is a Kubernetes Node. Its allocatable resources are its group's.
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

	// nominees are the pending pods for which others were preempted here.
	nominees []*Pod
	// evictingCause is who gave it its latest NoExecute taint.
	evictingCause Cause
}

// Resources is an amount of what pods request.
type Resources struct {
	CPU    scenarios.MilliCPU
	Memory scenarios.Bytes
	Pods   int
	// Extended holds the extended resources that the scenario's workloads ask for.
	Extended [catalog.MaxRequestedResources]int
}

// extended picks out those of the amounts that some workload asks for.
func (w *World) extended(amounts map[string]int) (extended [catalog.MaxRequestedResources]int) {
	for i, name := range w.requested {
		extended[i] = amounts[name]
	}
	return extended
}

// Plus returns r with n times other added.
func (r Resources) Plus(other Resources, n int) Resources {
	for i, amount := range other.Extended {
		r.Extended[i] += amount * n
	}
	return Resources{
		r.CPU + other.CPU*scenarios.MilliCPU(n),
		r.Memory + other.Memory*scenarios.Bytes(n),
		r.Pods + other.Pods*n,
		r.Extended,
	}
}

// Holds returns how many times r has room for a pod's request.
func (r Resources) Holds(request Resources) int {
	n := r.Pods
	if request.CPU > 0 {
		n = min(n, int(r.CPU/request.CPU))
	}
	if request.Memory > 0 {
		n = min(n, int(r.Memory/request.Memory))
	}
	for i, amount := range request.Extended {
		if amount > 0 {
			n = min(n, r.Extended[i]/amount)
		}
	}
	return max(n, 0)
}

// Share returns the largest part of all that r takes of any resource but the count of pods.
func (r Resources) Share(all Resources) float64 {
	largest := max(float64(r.CPU)/float64(max(all.CPU, 1)), float64(r.Memory)/float64(max(all.Memory, 1)))
	for i, offered := range all.Extended {
		if offered > 0 {
			largest = max(largest, float64(r.Extended[i])/float64(offered))
		}
	}
	return largest
}

// Allocatable is what one of the group's nodes offers.
func (g *Group) Allocatable() Resources { return g.allocatable }

// Free is what the node has left.
func (n *Node) Free() Resources { return n.Server.Group.Allocatable().Plus(n.Used, -1) }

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

// Template returns what a new node of the group would look like in a zone.
func (w *World) Template(g *Group, zone string) NodeSpec {
	return NodeSpec{Labels: w.Naming.NodeLabels(g.Spec, zone), Taints: g.Spec.Taints}
}

func (w *World) register(s *Server, at time.Duration) {
	if stale := w.nodes[s.NodeName]; stale != nil {
		w.RemoveNode(stale)
	}
	n := &Node{
		Name: s.NodeName, UID: w.UUID("node/" + s.Name), Server: s, Created: at, Transition: at,
		NodeSpec: w.Template(s.Group, s.Zone), Ready: False,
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
	n.Taints = n.conditionTaints()
	s.Node, s.LastNode, w.nodes[n.Name] = n, n, n
	w.zone(s.Zone).count(n, +1)
	w.touch(s, Change{Kind: NodeRegistered, Node: n})
	if w.started {
		w.nodeChanged(n)
	}
}

// EditNode applies a client's write.
func (w *World) EditNode(n *Node, spec NodeSpec) {
	if n.Removed || spec.Equal(n.NodeSpec) {
		return
	}
	newlyEvicts := func(t scenarios.Taint) bool { return t.Effect == NoExecute && !slices.Contains(n.Taints, t) }
	if slices.ContainsFunc(spec.Taints, newlyEvicts) {
		n.evictingCause = w.cause
	}
	n.NodeSpec = spec
	w.touch(n.Server, Change{Kind: NodeChanged, Node: n})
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

// orphanGrace is how long pod garbage collection leaves the pods of a missing Node.
const orphanGrace = 50 * time.Second

// RemoveNode deletes a Node. Its kubelet does not register again.
func (w *World) RemoveNode(n *Node) {
	if n.Removed {
		return
	}
	n.Removed = true
	n.Server.Node = nil
	delete(w.nodes, n.Name)
	w.zone(n.Server.Zone).count(n, -1)
	w.touch(n.Server, Change{Kind: NodeRemoved, Node: n})
	// Its zone may no longer count for a pod that spreads, and a nominee must look elsewhere.
	if len(n.nominees) > 0 ||
		slices.ContainsFunc(w.Workloads, func(wl *Workload) bool { return wl.Spec.Spread > 0 && wl.Pending > 0 }) {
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
