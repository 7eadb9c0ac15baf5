package cluster

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// nodeState is what the controllers remember of a node.
type nodeState struct {
	// ports and claims count what its pods use, and tallied is the spec by which the tallies count it.
	ports   map[hostPort]int
	claims  map[*world.Claim]int
	tallied *world.NodeSpec
	offered bool
	// presumed is what its pods take as the scheduler's scores have it.
	presumed presumed
	// daemons holds the DaemonSets' pods that are on it or wait for it.
	daemons []*world.Pod
	// mounted holds the claims whose pods went while its kubelet was not there to unmount them.
	mounted []*world.Claim
	// silence runs from when its kubelet was last heard.
	silence *world.Timer
	// evicting and seenStopped call for the NoExecute and the shutdown taint.
	evicting, seenStopped bool
	// evictingCause is who gave it its latest NoExecute taint.
	evictingCause world.Cause
}

func (cl *Cluster) stateOf(n *world.Node) *nodeState {
	state := cl.nodes[n]
	if state == nil {
		state = &nodeState{}
		cl.nodes[n] = state
	}
	return state
}

func (cl *Cluster) touchNode(n *world.Node, kind world.Kind, text string) {
	cl.retally(n)
	cl.RecordNode(n, kind, text)
}

// EditNode applies a client's write.
func (cl *Cluster) EditNode(n *world.Node, spec world.NodeSpec) { cl.editNode(n, spec, "") }

func (cl *Cluster) editNode(n *world.Node, spec world.NodeSpec, text string) {
	if n.Removed || spec.Equal(n.NodeSpec) {
		return
	}
	newlyEvicts := func(t scenarios.Taint) bool { return t.Effect == world.NoExecute && !slices.Contains(n.Taints, t) }
	if slices.ContainsFunc(spec.Taints, newlyEvicts) {
		cl.stateOf(n).evictingCause = cl.Cause()
	}
	n.NodeSpec = spec
	cl.touchNode(n, world.NodeChanged, text)
	cl.nodeChanged(n)
	if !slices.Equal(n.Taints, cl.conditionTaints(n)) {
		cl.As(world.Cause{}, func() { cl.After(controllerLag, func() { cl.syncTaints(n) }) })
	}
}

// nodeChanged lets the controllers that watch nodes react.
func (cl *Cluster) nodeChanged(n *world.Node) {
	cl.syncDaemons(n)
	cl.evictIntolerant(n)
	cl.offer(n)
}

// SetFinalized records what a client's write has made of a Node's finalizers and of its deletion.
func (cl *Cluster) SetFinalized(n *world.Node, finalized, deleting bool) {
	n.Stripped = !finalized && (n.Stripped || n.Finalized && cl.ByOutsider(n.Server.Group))
	n.Finalized = finalized
	if deleting && !n.Deleting {
		n.Deleting = true
		cl.touchNode(n, world.NodeChanged, "has its Node deleted, which a finalizer holds up")
	}
}

// DeleteNode removes a Node as soon as it has no finalizer.
func (cl *Cluster) DeleteNode(n *world.Node) {
	if n.Finalized {
		cl.SetFinalized(n, true, true)
	} else {
		cl.RemoveNode(n)
	}
}

// RemoveNode ends a Node, whatever its finalizers. Its kubelet does not register again.
func (cl *Cluster) RemoveNode(n *world.Node) {
	if n.Removed {
		return
	}
	n.Removed = true
	cl.zone(n.Server.Zone).count(n, -1)
	cl.touchNode(n, world.NodeRemoved, "")
	// Its pods and its zone no longer count against others, and a nominee must look elsewhere.
	if slices.ContainsFunc(cl.scheduler.nominees, func(p *world.Pod) bool { return p.Nominated == n }) ||
		slices.ContainsFunc(cl.scheduler.waiting, cl.Particular) {
		cl.wakeScheduler()
	}
	cl.syncDaemons(n)
	cl.collectOrphans(n)
}

func (cl *Cluster) eachNode(visit func(*world.Node)) {
	cl.EachServer(func(s *world.Server) {
		if s.Node != nil {
			visit(s.Node)
		}
	})
}

func (cl *Cluster) allNodes() (all []*world.Node) {
	cl.eachNode(func(n *world.Node) { all = append(all, n) })
	return all
}
