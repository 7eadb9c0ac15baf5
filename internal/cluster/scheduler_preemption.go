package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/world"
)

// keepPromises supposes some of the nominees on the nodes that they wait for.
func (cl *Cluster) keepPromises(counts func(*world.Pod) bool) *Trial {
	trial := cl.Try()
	for _, p := range cl.scheduler.nominees {
		if counts(p) {
			trial.Put(p, p.Nominated)
		}
	}
	return trial
}

func outranks(wl *world.Workload, other *world.Workload) bool {
	return wl.Priority() > other.Priority()
}

func mayPreempt(wl *world.Workload, other *world.Workload) bool {
	return !other.Daemon() && outranks(wl, other)
}

// preempt deletes pods of lower priority to make room for a workload's pending pods. Each then
// waits for its node, which others may not fill meanwhile.
func (cl *Cluster) preempt(wl *world.Workload) {
	policy := wl.Template.Spec.PreemptionPolicy
	if policy != nil && *policy == corev1.PreemptNever ||
		!slices.ContainsFunc(cl.Workloads, func(other *world.Workload) bool { return mayPreempt(wl, other) }) {
		return
	}
	for _, p := range wl.Queue {
		dying := func(other *world.Pod) bool { return other.Terminating && outranks(wl, other.Workload) }
		if n := p.Nominated; n != nil && (n.Removed || !wl.Accepts(n.NodeSpec) || !slices.ContainsFunc(n.Pods, dying)) {
			cl.withdraw(p)
			cl.touchPod(p, world.PodUnschedulable)
		}
	}
	for _, p := range wl.Queue {
		if p.Nominated != nil {
			continue
		}
		best := cl.cheapestPreemption(p)
		if best == nil && len(p.Claims) == 0 {
			return
		} else if best == nil {
			continue
		}
		p.Nominated, cl.scheduler.nominees = best.node, append(cl.scheduler.nominees, p)
		cl.touchPod(p, world.PodUnschedulable)
		for _, victim := range best.victims {
			victim.Preempted = true
			cl.DeletePod(victim, victim.Workload.Grace())
		}
	}
}

// withdraw gives up the room that was promised to a pod.
func (cl *Cluster) withdraw(p *world.Pod) {
	if n := p.Nominated; n != nil {
		p.Nominated, cl.scheduler.nominees = nil, without(cl.scheduler.nominees, p)
		cl.offer(n)
	}
}

type preemption struct {
	node *world.Node
	// victims are in rising priority. Protected counts those that a disruption budget would keep.
	victims   []*world.Pod
	protected int
}

func (cl *Cluster) cheapestPreemption(p *world.Pod) (best *preemption) {
	defer cl.keepPromises(func(other *world.Pod) bool { return !outranks(p.Workload, other.Workload) }).Undo()
	cl.eachNode(func(n *world.Node) {
		if plan := cl.preemptionOn(n, p); plan != nil && (best == nil || plan.cheaper(best)) {
			best = plan
		}
	})
	return best
}

// preemptionOn supposes all lower pods gone, then spares as many as it can, the highest and oldest
// first. DaemonSet pods are never victims.
func (cl *Cluster) preemptionOn(n *world.Node, p *world.Pod) *preemption {
	if !p.Workload.Accepts(n.NodeSpec) {
		return nil
	}
	trial, dying := cl.Try(), false
	defer trial.Undo()
	var lower []*world.Pod
	for _, other := range n.Pods {
		if mayPreempt(p.Workload, other.Workload) {
			trial.Lift(other)
			dying = dying || other.Terminating
			if !other.Terminating {
				lower = append(lower, other)
			}
		}
	}
	if !cl.HasPlaceFor(p, n) {
		return nil
	}
	slices.SortFunc(lower, func(a, b *world.Pod) int {
		return cmp.Or(cmp.Compare(b.Workload.Priority(), a.Workload.Priority()), a.Serial-b.Serial)
	})
	plan := &preemption{node: n}
	for _, other := range lower {
		trial.Put(other, n)
		if !cl.HasPlaceFor(p, n) {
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
	highest := func(p *preemption) *world.Workload { return p.victims[len(p.victims)-1].Workload }
	return cmp.Or(
		p.protected-other.protected,
		cmp.Compare(highest(p).Priority(), highest(other).Priority()),
		len(p.victims)-len(other.victims),
	) < 0
}
