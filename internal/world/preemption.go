package world

import (
	"cmp"
	"slices"
)

// roomFor is what the node has left for a workload, beside what is promised to other pods that it
// does not outrank.
func (n *Node) roomFor(wl *Workload) Resources {
	room := n.Free()
	for _, p := range n.nominees {
		if p.Workload != wl && !wl.outranks(p.Workload) {
			room = room.Plus(p.Workload.Request, -1)
		}
	}
	return room
}

func (wl *Workload) outranks(other *Workload) bool { return wl.Spec.Priority > other.Spec.Priority }

// preempt deletes pods of lower priority to make room for a workload's pending pods. Each then
// waits for its node, which others may not fill meanwhile.
func (w *World) preempt(wl *Workload) {
	if !slices.ContainsFunc(
		w.Workloads,
		func(other *Workload) bool { return !other.Spec.DaemonSet && wl.outranks(other) },
	) {
		return
	}
	for _, p := range wl.queue {
		dying := func(other *Pod) bool { return other.Terminating && wl.outranks(other.Workload) }
		if n := p.Nominated; n != nil && (n.Removed || !wl.Accepts(n.NodeSpec) || !slices.ContainsFunc(n.Pods, dying)) {
			w.withdraw(p)
			w.touchPod(p, PodUnschedulable)
		}
	}
	for _, p := range wl.queue {
		if p.Nominated != nil {
			continue
		}
		best := w.cheapestPreemption(wl)
		if best == nil {
			return
		}
		p.Nominated, best.node.nominees = best.node, append(best.node.nominees, p)
		w.touchPod(p, PodUnschedulable)
		for _, victim := range best.victims {
			victim.Preempted = true
			w.DeletePod(victim, PodGrace)
		}
	}
}

// withdraw gives up the room that was promised to a pod.
func (w *World) withdraw(p *Pod) {
	if n := p.Nominated; n != nil {
		p.Nominated, n.nominees = nil, without(n.nominees, p)
		w.offer(n)
	}
}

type preemption struct {
	node *Node
	// victims are in rising priority. Protected counts those that a disruption budget would keep.
	victims   []*Pod
	protected int
}

func (w *World) cheapestPreemption(wl *Workload) (best *preemption) {
	var spread Spread
	if wl.Spec.Spread > 0 {
		spread = w.Spread(wl)
		for _, p := range wl.queue {
			if p.Nominated != nil {
				spread.pods[p.Nominated.Zone()]++
			}
		}
	}
	w.eachServer(func(s *Server) {
		if n := s.Node; n != nil && wl.Accepts(n.NodeSpec) && (wl.Spec.Spread == 0 || spread.Admits(n.Zone(), 1)) {
			if p := n.preemptionFor(wl); p != nil && (best == nil || p.cheaper(best)) {
				best = p
			}
		}
	})
	return best
}

// preemptionFor supposes all lower pods gone, then spares as many as it can, the highest and oldest
// first. DaemonSet pods are never victims.
func (n *Node) preemptionFor(wl *Workload) *preemption {
	room, dying := n.Free(), false
	for _, p := range n.nominees {
		if !wl.outranks(p.Workload) {
			room = room.Plus(p.Workload.Request, -1)
		}
	}
	var lower []*Pod
	for _, p := range n.Pods {
		if !p.Workload.Spec.DaemonSet && wl.outranks(p.Workload) {
			room, dying = room.Plus(p.Workload.Request, 1), dying || p.Terminating
			if !p.Terminating {
				lower = append(lower, p)
			}
		}
	}
	if room.Holds(wl.Request) == 0 {
		return nil
	}
	slices.SortFunc(lower, func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(b.Workload.Spec.Priority, a.Workload.Spec.Priority), a.seq-b.seq)
	})
	plan := &preemption{node: n}
	for _, p := range lower {
		if rest := room.Plus(p.Workload.Request, -1); rest.Holds(wl.Request) > 0 {
			room = rest
		} else {
			plan.victims, plan.protected = slices.Insert(plan.victims, 0, p), plan.protected+one(p.Protected())
		}
	}
	if len(plan.victims) == 0 && !dying {
		return nil
	}
	return plan
}

func (p *preemption) cheaper(other *preemption) bool {
	if len(p.victims) == 0 || len(other.victims) == 0 {
		return len(p.victims) < len(other.victims)
	}
	highest := func(p *preemption) *Workload { return p.victims[len(p.victims)-1].Workload }
	return cmp.Or(
		p.protected-other.protected,
		cmp.Compare(highest(p).Spec.Priority, highest(other).Spec.Priority),
		len(p.victims)-len(other.victims),
	) < 0
}
