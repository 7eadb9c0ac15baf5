package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func (cl *Cluster) syncDaemons(n *world.Node) {
	for _, wl := range cl.daemons {
		cl.syncDaemon(wl, n)
	}
}

// belongsOn reports whether a node should get a DaemonSet's pod. It ignores the taint of a starting node, as the
// network plugin must, and so is there before any other pod.
func belongsOn(r *world.Revision, n *world.Node) bool {
	spec := n.NodeSpec
	if n.Ready == world.False {
		spec.Taints = slices.DeleteFunc(slices.Clone(spec.Taints), func(t scenarios.Taint) bool {
			return t.Key == corev1.TaintNodeNotReady
		})
	}
	return !n.Removed && r.Accepts(spec)
}

// daemonsOn returns a DaemonSet's pods that are on a node or wait for it, oldest first.
func (cl *Cluster) daemonsOn(wl *world.Workload, n *world.Node) (pods []*world.Pod) {
	for _, p := range cl.stateOf(n).daemons {
		if p.Workload == wl {
			pods = append(pods, p)
		}
	}
	return pods
}

// syncDaemon is the DaemonSet controller's look at one node.
func (cl *Cluster) syncDaemon(wl *world.Workload, n *world.Node) {
	pods := cl.daemonsOn(wl, n)
	if belongsOn(wl.Revision, n) {
		surge, _ := wl.Limits(1)
		if !slices.ContainsFunc(pods, func(p *world.Pod) bool { return surge == 0 || !p.Terminating }) {
			cl.newDaemon(wl, n)
		}
		return
	}
	// Taint eviction and pod garbage collection see to the pods that have their node.
	evicts := func(t scenarios.Taint) bool { return t.Effect == world.NoExecute && wl.Toleration(t) == nil }
	for _, p := range pods {
		if !wl.Nodes.Selects(n.Labels) || p.Node == nil && (n.Removed || slices.ContainsFunc(n.Taints, evicts)) {
			cl.dismiss(p)
		}
	}
}

// newDaemon makes a pod for one node. If it does not fit, it waits for the scheduler like any other.
func (cl *Cluster) newDaemon(wl *world.Workload, n *world.Node) {
	p, state := cl.newPod(wl.Revision, wl.Launched, n), cl.stateOf(n)
	state.daemons = append(state.daemons, p)
	promised := slices.ContainsFunc(cl.scheduler.nominees, func(other *world.Pod) bool { return other.Nominated == n })
	if !promised && cl.HasPlaceFor(p, n) {
		cl.bind(p, n)
	} else {
		cl.enqueue(p)
	}
}

// updateDaemonSet replaces old pods on as many nodes at a time as the strategy allows, and unavailable ones at once.
func (cl *Cluster) updateDaemonSet(wl *world.Workload) {
	if wl.Strategy.Type == manifest.OnDelete {
		return
	}
	type slot struct {
		node       *world.Node
		old, fresh *world.Pod
	}
	var slots []slot
	wanted := 0
	cl.eachNode(func(n *world.Node) {
		s, pods := slot{node: n}, cl.daemonsOn(wl, n)
		for _, p := range pods {
			switch {
			case p.Terminating:
			case p.Revision == wl.Revision:
				s.fresh = p
			case s.old == nil:
				s.old = p
			default:
				cl.supersede(p)
			}
		}
		wanted += one(belongsOn(wl.Revision, n))
		if len(pods) > 0 || belongsOn(wl.Revision, n) {
			slots = append(slots, s)
		}
	})
	surge, allowance := wl.Limits(wanted)
	replace := func(s slot) { cl.supersede(s.old) }
	if surge > 0 {
		allowance = surge
		replace = func(s slot) { cl.newDaemon(wl, s.node) }
	}
	var candidates []slot
	for _, s := range slots {
		switch {
		case s.old == nil:
			allowance -= one(surge == 0 && (s.fresh == nil || !cl.available(s.fresh)))
		case s.fresh != nil && s.old.Ready && !cl.available(s.fresh):
			allowance--
		case s.fresh != nil, surge > 0 && !belongsOn(wl.Revision, s.node) && !cl.available(s.old):
			cl.supersede(s.old)
		case !cl.available(s.old):
			allowance -= one(surge == 0)
			replace(s)
		case surge == 0 || belongsOn(wl.Revision, s.node):
			candidates = append(candidates, s)
		}
	}
	for _, s := range candidates[:min(max(allowance, 0), len(candidates))] {
		replace(s)
	}
	if surge > 0 && slices.ContainsFunc(slots, func(s slot) bool {
		return s.old != nil && !s.old.Ready && s.fresh == nil &&
			belongsOn(wl.Revision, s.node)
	}) {
		// Those unready pods have successors now, and so can go.
		cl.lookAgain(wl, 0)
	}
}
