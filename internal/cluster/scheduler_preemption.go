package cluster

import (
	"cmp"
	"math"
	"slices"
	"time"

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

func outranks(r *world.Revision, other *world.Pod) bool {
	return r.Priority() > other.Revision.Priority()
}

// preempt deletes pods of lower priority to make room for a revision's pending pods. Each then
// waits for its node, which others may not fill meanwhile.
func (cl *Cluster) preempt(r *world.Revision) {
	policy := r.Template.Spec.PreemptionPolicy
	if policy != nil && *policy == corev1.PreemptNever || r.Priority() <= cl.scheduler.lowest {
		return
	}
	dying := func(other *world.Pod) bool { return other.Terminating && outranks(r, other) }
	for _, p := range r.Queue {
		if n := p.Nominated; n != nil && (n.Removed || !r.Accepts(n.NodeSpec) || !slices.ContainsFunc(n.Pods, dying)) {
			cl.withdraw(p)
			cl.touchPod(p, world.PodUnschedulable)
		}
	}
	for _, p := range slices.Clone(r.Queue) {
		if p.Nominated != nil || p.Node != nil || p.Removed {
			continue
		}
		plans := cl.CheapestPreemptions(p)
		if len(plans) > 0 {
			cl.carryOut(plans[0], p)
		} else if len(p.Claims) == 0 && p.Target == nil {
			return
		}
	}
}

func (cl *Cluster) carryOut(plan *Preemption, p *world.Pod) {
	for _, other := range slices.Clone(cl.scheduler.nominees) {
		if other.Nominated == plan.Node && outranks(p.Revision, other) {
			cl.withdraw(other)
			cl.touchPod(other, world.PodUnschedulable)
		}
	}
	p.Nominated, cl.scheduler.nominees = plan.Node, append(cl.scheduler.nominees, p)
	cl.touchPod(p, world.PodUnschedulable)
	for _, victim := range slices.Backward(plan.Victims) {
		if !victim.Terminating {
			victim.Preempted = true
			cl.DeletePod(victim, victim.Revision.Grace())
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

// Preemption is a way to make room for a pod.
type Preemption struct {
	Node *world.Node
	// Victims has the most important first.
	Victims []*world.Pod
	// violations counts those whose disruption budget does not allow it, and priorities sums theirs up.
	violations int
	priorities int64
	// started is when the most important one did.
	started time.Duration
}

// CheapestPreemptions returns the ways to make room for a pending pod that the real scheduler would pick from.
func (cl *Cluster) CheapestPreemptions(p *world.Pod) (best []*Preemption) {
	defer cl.keepPromises(func(other *world.Pod) bool { return !outranks(p.Revision, other) }).Undo()
	consider := func(n *world.Node) {
		switch plan := cl.preemptionOn(n, p); {
		case plan == nil:
		case len(best) == 0 || plan.compare(best[0]) < 0:
			best = append(best[:0], plan)
		case plan.compare(best[0]) == 0:
			best = append(best, plan)
		}
	}
	if p.Target != nil {
		consider(p.Target)
	} else {
		cl.eachNode(consider)
	}
	return best
}

// preemptionOn supposes all lower pods gone, then spares as many as it can: first those that a budget
// protects, and otherwise the highest and oldest.
func (cl *Cluster) preemptionOn(n *world.Node, p *world.Pod) *Preemption {
	if !p.Revision.Accepts(n.NodeSpec) {
		return nil
	}
	trial := cl.Try()
	defer trial.Undo()
	var lower []*world.Pod
	for _, other := range n.Pods {
		if outranks(p.Revision, other) {
			trial.Lift(other)
			lower = append(lower, other)
		}
	}
	if len(lower) == 0 || !cl.HasPlaceFor(p, n) {
		return nil
	}
	slices.SortFunc(lower, cl.byImportance)
	protected, others := byBudget(lower)
	plan := &Preemption{Node: n}
	for i, other := range slices.Concat(protected, others) {
		trial.Put(other, n)
		if !cl.HasPlaceFor(p, n) {
			trial.Lift(other)
			plan.Victims = append(plan.Victims, other)
			plan.violations += one(i < len(protected))
			// The offset keeps a negative priority from making more victims look cheaper.
			plan.priorities += int64(other.Revision.Priority()) - math.MinInt32
		}
	}
	if len(plan.Victims) == 0 {
		return nil
	}
	slices.SortFunc(plan.Victims, cl.byImportance)
	plan.started = cl.startOf(plan.Victims[0])
	return plan
}

func (cl *Cluster) startOf(p *world.Pod) time.Duration {
	if p.Started {
		return p.StartedAt
	}
	return cl.Now()
}

func (cl *Cluster) byImportance(a, b *world.Pod) int {
	return cmp.Or(
		cmp.Compare(b.Revision.Priority(), a.Revision.Priority()),
		cmp.Compare(cl.startOf(a), cl.startOf(b)),
		a.Serial-b.Serial,
	)
}

// byBudget lets pods use up their budgets in order, and sets apart those for which none is left.
func byBudget(pods []*world.Pod) (protected, others []*world.Pod) {
	used := map[*world.Budget]int{}
	for _, p := range pods {
		over := false
		for _, b := range p.Revision.Budgets {
			used[b]++
			// Unlike an eviction, this takes an empty selector to cover no pod.
			selective := len(b.Spec.Selector.MatchLabels)+len(b.Spec.Selector.MatchExpressions) > 0
			over = over || selective && used[b] > b.Now().Allowed
		}
		if over {
			protected = append(protected, p)
		} else {
			others = append(others, p)
		}
	}
	return protected, others
}

func (p *Preemption) compare(other *Preemption) int {
	return cmp.Or(
		p.violations-other.violations,
		cmp.Compare(p.Victims[0].Revision.Priority(), other.Victims[0].Revision.Priority()),
		cmp.Compare(p.priorities, other.priorities),
		len(p.Victims)-len(other.Victims),
		cmp.Compare(other.started, p.started),
	)
}
