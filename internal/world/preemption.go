package world

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// keepPromises supposes some of the nominees on the nodes that they wait for.
func (w *World) keepPromises(counts func(*Pod) bool) *Trial {
	trial := w.Try()
	for _, p := range w.scheduler.nominees {
		if counts(p) {
			trial.Put(p, p.Nominated)
		}
	}
	return trial
}

func (wl *Workload) outranks(other *Workload) bool { return wl.Priority() > other.Priority() }

func (wl *Workload) mayPreempt(other *Workload) bool { return !other.Daemon() && wl.outranks(other) }

// preempt deletes pods of lower priority to make room for a workload's pending pods. Each then
// waits for its node, which others may not fill meanwhile.
func (w *World) preempt(wl *Workload) {
	policy := wl.Template.Spec.PreemptionPolicy
	if policy != nil && *policy == corev1.PreemptNever || !slices.ContainsFunc(w.Workloads, wl.mayPreempt) {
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
		best := w.cheapestPreemption(p)
		if best == nil && len(p.Claims) == 0 {
			return
		} else if best == nil {
			continue
		}
		p.Nominated, w.scheduler.nominees = best.node, append(w.scheduler.nominees, p)
		w.touchPod(p, PodUnschedulable)
		for _, victim := range best.victims {
			victim.Preempted = true
			w.DeletePod(victim, victim.Workload.Grace())
		}
	}
}

// withdraw gives up the room that was promised to a pod.
func (w *World) withdraw(p *Pod) {
	if n := p.Nominated; n != nil {
		p.Nominated, w.scheduler.nominees = nil, without(w.scheduler.nominees, p)
		w.offer(n)
	}
}

type preemption struct {
	node *Node
	// victims are in rising priority. Protected counts those that a disruption budget would keep.
	victims   []*Pod
	protected int
}

func (w *World) cheapestPreemption(p *Pod) (best *preemption) {
	defer w.keepPromises(func(other *Pod) bool { return !p.Workload.outranks(other.Workload) }).Undo()
	w.eachNode(func(n *Node) {
		if plan := w.preemptionOn(n, p); plan != nil && (best == nil || plan.cheaper(best)) {
			best = plan
		}
	})
	return best
}

// preemptionOn supposes all lower pods gone, then spares as many as it can, the highest and oldest
// first. DaemonSet pods are never victims.
func (w *World) preemptionOn(n *Node, p *Pod) *preemption {
	if !p.Workload.Accepts(n.NodeSpec) {
		return nil
	}
	trial, dying := w.Try(), false
	defer trial.Undo()
	var lower []*Pod
	for _, other := range n.Pods {
		if p.Workload.mayPreempt(other.Workload) {
			trial.Lift(other)
			dying = dying || other.Terminating
			if !other.Terminating {
				lower = append(lower, other)
			}
		}
	}
	if !w.HasPlaceFor(p, n) {
		return nil
	}
	slices.SortFunc(lower, func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(b.Workload.Priority(), a.Workload.Priority()), a.seq-b.seq)
	})
	plan := &preemption{node: n}
	for _, other := range lower {
		trial.Put(other, n)
		if !w.HasPlaceFor(p, n) {
			trial.Lift(other)
			plan.victims, plan.protected = slices.Insert(plan.victims, 0, other), plan.protected+one(other.Protected())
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
		cmp.Compare(highest(p).Priority(), highest(other).Priority()),
		len(p.victims)-len(other.victims),
	) < 0
}
