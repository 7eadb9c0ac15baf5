package loop

import (
	"cmp"
	"context"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/providers/internal/caflags"
)

// growth is the plan for one group's new nodes.
type growth struct {
	*group
	// empty is a new node, or nil if there is no telling what that would be.
	empty *bin
	// coming counts the servers on their way that no pod has claimed, and added those to ask for.
	coming, added int
	headroom      int
	// priority is the priority expander's.
	priority int
	// vacant holds the group's nodes that are open and empty.
	vacant []bin
	// jammed is set if servers that cannot finish leaving may be what keeps the target unfilled.
	jammed bool
}

// scaleUp asks for the nodes that pending pods need, beyond those already on their way.
func (l *loop) scaleUp(ctx context.Context, c *cluster) {
	if len(c.pending) == 0 {
		return
	}
	// A pod that fits a present node is about to be scheduled, or was read a moment too soon.
	room, trial := c.room(), c.layout()
	waiting := slices.DeleteFunc(slices.Clone(c.pending), func(pod *corev1.Pod) bool {
		expendable := pod.Spec.Priority != nil && int(*pod.Spec.Priority) < l.Flags.ExpendableBelow
		return expendable || !l.reached(pod.CreationTimestamp.Add(l.Flags.NewPodScaleUpDelay)) || place(room, pod, trial)
	})
	if len(waiting) == 0 {
		return
	}
	daemons, err := l.kube.apps.DaemonSets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if !l.check("list DaemonSets", err) {
		return
	}
	var plans []*growth
	for _, g := range l.groups {
		plans = append(plans, l.planGrowth(ctx, g, daemons.Items))
	}
	l.rank(ctx, plans)
	// Only a particular pod can come to fit a present node, once another has been placed.
	if !slices.ContainsFunc(c.pending, particular) {
		room = nil
	}
	// Each sick group can keep a pod waiting for the provision time, so after two of them all are asked.
	overdue := 0
	for overdue < len(waiting) && l.reached(waiting[overdue].CreationTimestamp.Add(2*l.Flags.MaxNodeProvisionTime)) {
		overdue++
	}
	total := l.totalsAskedFor(ctx, c)
	for i := range plans {
		assign(plans[i:i+1], waiting[:overdue], total, slices.Clone(room), trial.clone())
	}
	assign(plans, waiting[overdue:], total, room, trial)
	for _, p := range plans {
		delta := p.delta()
		if delta > p.added && !total.admit(p.empty.node, delta-p.added) {
			delta = p.added
		}
		if delta > 0 {
			total.add(p.empty.node, delta-p.added)
			l.change(ctx, p.group, delta, func(ctx context.Context) error { return p.IncreaseSize(ctx, delta) })
		}
	}
}

func (l *loop) planGrowth(ctx context.Context, g *group, daemons []appsv1.DaemonSet) *growth {
	p := &growth{group: g}
	template, guessed, err := g.template(ctx)
	if !l.check("read the template of "+g.Name(), err) || template == nil {
		return p
	}
	p.empty = withDaemons(template, daemons)
	p.empty.untried = guessed && template.Annotations[PartialTemplate] != ""
	patience := l.Flags.MaxNodeProvisionTime
	for _, m := range g.members {
		if n := m.node; n != nil && m.State != Deleting && n.ready() && !n.Spec.Unschedulable {
			m.starting = n.lacks(p.empty) && !l.reached(n.CreationTimestamp.Add(patience))
			if len(n.movablePods()) == 0 && !m.starting {
				p.vacant = append(p.vacant, newBin(n.Node, n.pods))
			}
		}
	}
	p.coming = g.count(func(m *member) bool {
		if m.node == nil {
			return !m.dud
		}
		return m.starting ||
			m.node.readiness().Status == corev1.ConditionFalse && !l.reached(m.node.CreationTimestamp.Add(patience))
	})
	// The cloud keeps trying to fill a target, so asking for more during a stockout only overshoots.
	stuck := g.unfilled > 0 && l.reached(g.filledAt.Add(patience))
	if !stuck {
		p.coming += g.unfilled
	}
	// But a MachineSet does not replace a Machine until it has gone, and a budget can hold that up for good.
	p.jammed = stuck && g.unfilled <= g.undrainable()
	if p.coming > 0 {
		l.lookAgainIn(busyPeriod)
	}
	if g.readable && (!stuck || p.jammed) && l.reached(g.growAfter) && l.reached(g.pausedUntil) &&
		l.reached(g.shrankAt.Add(settleTime)) && (g.target > 0 || l.Flags.ScaleUpFromZero) {
		p.headroom = g.MaxSize() - g.target
		if guessed {
			// One node shows whether the pods can run here.
			p.headroom = min(p.headroom, g.MinSize()+1-g.target)
		}
	}
	return p
}

// rank gives the plans the priority expander's priorities. Without them all groups are equal.
func (l *loop) rank(ctx context.Context, plans []*growth) {
	if !l.Flags.ByPriority() {
		return
	}
	config, err := l.kube.core.ConfigMaps(l.Flags.Namespace()).Get(ctx, caflags.PriorityConfigMap, metav1.GetOptions{})
	if !l.check("read the priorities", err) {
		return
	}
	priorities, err := caflags.ParsePriorities(config.Data[caflags.PriorityKey])
	l.check("read the priorities", err)
	for _, p := range plans {
		var listed bool
		p.priority, listed = priorities.Of(p.Name())
		if !listed {
			p.priority = math.MinInt
		}
	}
}

// undrainable counts the members that are being deleted and still have pods to evict.
func (g *group) undrainable() (n int) {
	for _, m := range g.members {
		if m.State == Deleting && m.node != nil && len(m.node.movablePods()) > 0 {
			n++
		}
	}
	return n
}

// assign packs pods onto the plans' nodes, as far as the cluster's limits allow.
func assign(plans []*growth, pods []*corev1.Pod, total *totals, planned []bin, trial *layout) {
	for _, pod := range pods {
		if place(planned, pod, trial) {
			continue
		}
		p := choose(plans, pod, trial.filterFor(pod), total)
		if p == nil {
			continue
		}
		if p.coming > 0 {
			p.coming--
		} else {
			p.added++
			total.add(p.empty.node, 1)
		}
		b := *p.empty
		b.add(request(&pod.Spec))
		b.node = trial.add(b.node)
		trial.put(pod, b.node)
		planned = append(planned, b)
	}
}

// choose finds a pod a node: one that is on its way, or else a new one in the group that failed least
// recently, and of those the first in priority, then the smallest.
func choose(plans []*growth, pod *corev1.Pod, filter filter, total *totals) (best *growth) {
	r := request(&pod.Spec)
	for _, p := range plans {
		switch {
		case p.empty == nil || !p.empty.takes(&pod.Spec, r) || !filter.admits(p.empty.node) || len(filter) > 0 && p.inVain(pod, r):
		case p.coming > 0:
			return p
		case p.added < p.headroom && total.admit(p.empty.node, 1) && (best == nil || p.beats(best)):
			best = p
		}
	}
	return best
}

// inVain reports whether an empty node of the group turns a particular pod away, so that one more
// might well do the same.
func (p *growth) inVain(pod *corev1.Pod, r resources) bool {
	return slices.ContainsFunc(p.vacant, func(b bin) bool { return zoneOf(p.empty.node) == "" || b.takes(&pod.Spec, r) })
}

func (p *growth) beats(other *growth) bool {
	return cmp.Or(
		p.growAfter.Compare(other.growAfter),
		cmp.Compare(other.priority, p.priority),
		p.target+p.added-other.target-other.added,
	) < 0
}

// delta is how far to raise the target.
func (p *growth) delta() int {
	if p.added == 0 {
		return 0
	}
	target := max(p.target+p.added, p.MinSize())
	if p.jammed || p.count(func(m *member) bool { return m.dud }) > 0 {
		// Dead members that the minimum keeps would carry the target far past the need. Once the
		// group is above its minimum they can go, and it grows again.
		load := 0.0
		for _, m := range p.members {
			switch {
			case m.node == nil:
			case slices.ContainsFunc(m.node.movablePods(), particular):
				load++
			default:
				load += m.node.utilization()
			}
		}
		target = min(
			target,
			max(
				p.MinSize(),
				2*(p.added+int(load)),
			)+1+p.count(
				func(m *member) bool { return m.dud && m.Held && m.State == Running },
			),
		)
	}
	return target - p.target
}
