package loop

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/providers/internal/caflags"
)

// nodesPerDrain keeps drains few, since the scheduler need not place pods as the trial did. A large cluster has
// more at once, or it would take days to shrink.
const nodesPerDrain = 30

// shrinkage is a trial of removals, each on top of those before it.
type shrinkage struct {
	room   []bin
	layout *layout
	total  *totals
	// leaving counts each group's nodes that are to go.
	leaving map[*group]int
}

// scaleDown carries on with the nodes that it has marked, then marks more. The marks are all its
// memory of a drain, so a restart loses nothing.
func (l *loop) scaleDown(ctx context.Context, c *cluster) {
	l.draining = false
	trial := &shrinkage{room: c.room(), layout: c.layout(), total: l.totalsAtHand(c), leaving: map[*group]int{}}
	for _, pod := range c.pending {
		place(trial.room, pod, trial.layout)
	}
	evicting := l.drainMarked(ctx, c, trial)

	var budgets *policyv1.PodDisruptionBudgetList
	for _, n := range l.unneeded() {
		pods := n.movablePods()
		if len(pods) > 0 {
			if evicting >= max(len(c.nodes)/nodesPerDrain, 1) {
				continue
			}
			if budgets == nil {
				var err error
				budgets, err = l.kube.policy.PodDisruptionBudgets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
				if !l.check("list disruption budgets", err) {
					return
				}
			}
			held := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return guarded(pod, budgets.Items) })
			if held && !l.Mistakes.DeletesPods || l.keepsPods(ctx, n) {
				continue
			}
			if l.Mistakes.EvictsUnmarked {
				l.evict(ctx, n)
				continue
			}
		}
		if !trial.admits(n) {
			continue
		}
		if len(pods) > 0 {
			evicting++
		}
		if l.check("mark "+n.Name, l.kube.setMark(ctx, n)) {
			l.logf("marked %s for removal", n.Name)
			if g := n.member.group; l.Mistakes.NoSecondLook && len(pods) == 0 {
				l.change(ctx, g, -1, func(ctx context.Context) error { return g.DeleteNodes(ctx, []*corev1.Node{n.Node}) })
			}
			l.keepDraining()
		}
	}
}

// unneeded returns the nodes that have been unready or underused for long enough: first the
// unready, then the emptiest, then the newest.
func (l *loop) unneeded() []*node {
	if !l.Flags.ScaleDownEnabled {
		return nil
	}
	var found []*node
	rank := map[*node]float64{}
	idle := map[string]time.Time{}
	for _, g := range l.groups {
		ceiling := l.busyAbove(g)
		for _, m := range slices.Backward(g.members) {
			n := m.node
			if n == nil || !l.removable(n) || n.mark() != nil || n.Spec.Unschedulable || m.starting ||
				g.target-m.Units() < g.MinSize() {
				continue
			}
			var due time.Time
			rank[n] = n.utilization()
			switch {
			case !n.ready() && l.Flags.ScaleDownUnreadyEnabled:
				rank[n], due = -1, n.readiness().LastTransitionTime.Add(l.Flags.UnreadyTime)
			case n.ready() && rank[n] < ceiling:
				idle[string(n.UID)] = cmp.Or(l.idle[string(n.UID)], time.Now())
				due = idle[string(n.UID)].Add(l.Flags.UnneededTime)
			default:
				continue
			}
			if l.reached(due) && l.reached(g.grewAt.Add(l.Flags.DelayAfterAdd)) && l.reached(l.spared[n.Name]) &&
				g.readable && !m.Held && !g.restless() {
				found = append(found, n)
			}
		}
	}
	l.idle = idle
	slices.SortStableFunc(found, func(a, b *node) int { return cmp.Compare(rank[a], rank[b]) })
	return found
}

// busyAbove is the utilization from which a node of the group is kept. Where the cloud decides who
// goes first, a busy node in front would keep a whole idle group, so the group's average counts.
func (l *loop) busyAbove(g *group) float64 {
	load, nodes := 0.0, 0.0
	for _, m := range g.members {
		if m.node != nil && m.State != Deleting {
			load, nodes = load+m.node.utilization(), nodes+1
		}
	}
	if g.count(func(m *member) bool { return m.Held }) > 0 && load < nodes*l.Flags.UtilizationThreshold/2 {
		return 2
	}
	return l.Flags.UtilizationThreshold
}

func (l *loop) removable(n *node) bool {
	return l.Flags.ScaleDownEnabled && n.member.State != Deleting &&
		(!caflags.OptedOut(n.Annotations) || l.Mistakes.IgnoresOptOuts)
}

// keepsPods reports whether the node has a pod that it must not evict, whatever the budgets say.
func (l *loop) keepsPods(ctx context.Context, n *node) bool {
	return slices.ContainsFunc(n.movablePods(), func(pod *corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(pod)
		template := corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
		// Only a custom resource's group has a dot.
		bare := owner == nil || strings.Contains(owner.APIVersion, ".") && l.Flags.SkipsOperators()
		if l.Flags.MustStay(&template, bare) && !l.Mistakes.IgnoresOptOuts {
			return true
		}
		if owner == nil || owner.Kind != "ReplicaSet" || l.Flags.MinReplicas == 0 {
			return false
		}
		set, err := l.kube.apps.ReplicaSets(pod.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
		return !l.check("read the owner of "+pod.Name, err) || l.Flags.TooFewReplicas(int(*set.Spec.Replicas))
	})
}

// guarded reports whether a budget forbids the pod's eviction now.
func guarded(pod *corev1.Pod, budgets []policyv1.PodDisruptionBudget) bool {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	return slices.ContainsFunc(budgets, func(b policyv1.PodDisruptionBudget) bool {
		if b.Namespace != pod.Namespace || b.Status.DisruptionsAllowed > 0 ||
			!ready && b.Status.CurrentHealthy >= b.Status.DesiredHealthy {
			return false
		}
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		return err != nil || selector.Matches(labels.Set(pod.Labels))
	})
}

// admits adds a node's removal to the trial, if its group stays at its minimum and its pods fit
// elsewhere. Servers that have not joined do not count towards the minimum.
func (s *shrinkage) admits(n *node) bool {
	g := n.member.group
	if min(g.target, g.count(func(m *member) bool { return m.node != nil }))-s.leaving[g] <= g.MinSize() {
		return false
	}
	// The pods of an unready node are no worse off without it.
	if n.ready() {
		if !s.total.admit(n.Node, -1) {
			return false
		}
		i := slices.IndexFunc(s.room, func(b bin) bool { return b.node == n.Node })
		if i >= 0 && s.room[i].used.pods > int64(len(n.pods)) {
			return false // The trial has moved pods here.
		}
		pods := n.movablePods()
		room, layout := slices.Clone(s.room), s.layout.cloneFor(pods)
		if i >= 0 {
			room = slices.Delete(room, i, i+1)
		}
		for _, pod := range pods {
			layout.lift(pod)
		}
		for _, pod := range pods {
			if !place(room, pod, layout) {
				return false
			}
		}
		s.room, s.layout = room, layout
		s.total.add(n.Node, -1)
	}
	s.leaving[g]++
	return true
}
