package loop

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/scenarios"
)

// totals follows, through a plan, how much the cluster has of what its limits count.
type totals struct {
	limits  []autoscaler.Limit
	amounts []float64
}

func sizeOf(n *corev1.Node) autoscaler.NodeSize {
	r := resourcesOf(n.Status.Allocatable)
	return autoscaler.NodeSize{
		CPU: scenarios.MilliCPU(r.cpu), Memory: scenarios.Bytes(r.memory), GPUs: int(r.extended[autoscaler.GPUResource]),
		Labels: n.Labels,
	}
}

func (l *loop) newTotals() *totals {
	limits := l.Flags.Limits()
	return &totals{limits, make([]float64, len(limits))}
}

// totalsAskedFor counts each managed group at its target, for a plan to grow.
func (l *loop) totalsAskedFor(ctx context.Context, c *cluster) *totals {
	t := l.newTotals()
	if len(t.limits) == 0 {
		return t
	}
	// The new Nodes of a group that cannot be read look like strangers, but its target has counted them.
	counted := 0
	for _, g := range l.groups {
		size := g.target
		if !g.readable {
			counted += g.unfilled
		}
		if !g.readable && !l.reached(g.readAt.Add(l.Flags.MaxNodeProvisionTime)) {
			// Someone may have grown it since it was last read. Later, the new Nodes show that.
			size = max(size, g.MaxSize())
		}
		t.add(l.typicalNode(ctx, g), size)
	}
	for _, n := range c.nodes {
		if n.member == nil && counted > 0 {
			counted--
		} else if n.member == nil {
			t.add(n.Node, 1)
		}
	}
	return t
}

// typicalNode has no resources if there is no telling what the group's nodes are like.
func (l *loop) typicalNode(ctx context.Context, g *group) *corev1.Node {
	if g.sample != nil {
		return g.sample
	}
	template, _, err := g.template(ctx)
	l.check("read the template of "+g.Name(), err)
	return cmp.Or(template, &corev1.Node{})
}

// totalsAtHand counts the nodes that are not leaving, for a plan to shrink.
func (l *loop) totalsAtHand(c *cluster) *totals {
	t := l.newTotals()
	for _, n := range c.nodes {
		// A Node says Ready for a while after its server has gone.
		if n.ready() && (n.member == nil && n.mark() == nil || n.member != nil && n.member.State != Deleting) {
			t.add(n.Node, 1)
		}
	}
	return t
}

// add takes nodes away if their number is negative.
func (t *totals) add(like *corev1.Node, nodes int) {
	for i, limit := range t.limits {
		t.amounts[i] += limit.PerNode(sizeOf(like)) * float64(nodes)
	}
}

// admit reports whether the limits allow for that many nodes more, or fewer.
func (t *totals) admit(like *corev1.Node, nodes int) bool {
	for i, limit := range t.limits {
		change := limit.PerNode(sizeOf(like)) * float64(nodes)
		if total := t.amounts[i] + change; change > 0 && total > float64(limit.Max) ||
			change < 0 && total < float64(limit.Min) {
			return false
		}
	}
	return true
}
