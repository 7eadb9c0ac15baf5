package loop

import (
	"context"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// markKey is cluster-autoscaler's taint. Its value is when it was set, in Unix seconds.
const markKey = "ToBeDeletedByClusterAutoscaler"

// drainMarked takes each marked node one step further: it evicts its pods, deletes it, or lets it
// go. It counts those that still have pods.
func (l *loop) drainMarked(ctx context.Context, c *cluster, trial *shrinkage) (evicting int) {
	drained := map[*group][]*member{}
	for _, n := range c.nodes {
		mark, m := n.mark(), n.member
		if mark == nil || m != nil && m.State == Deleting {
			continue
		}
		seconds, _ := strconv.ParseInt(mark.Value, 10, 64)
		start := time.Unix(seconds, 0).Add(l.Flags.DeleteDelayAfterTaint)
		switch {
		case m == nil && seconds < n.CreationTimestamp.Unix():
			// Someone else's mark, on a node of no managed group.
		case l.reached(start.Add(l.Flags.DrainTime() + 3*busyPeriod)):
			l.spared[n.Name] = time.Now().Add(idlePeriod + l.Flags.UnneededTime)
			l.release(ctx, n, "its removal took too long")
		case m == nil || !m.group.readable:
			// Its deletion may have begun.
		case !l.removable(n) || m.Held || n.wanted(c.pending, trial.layout) && !l.Mistakes.KeepsMarks ||
			l.keepsPods(ctx, n) || !trial.admits(n):
			l.release(ctx, n, "it has to stay after all")
		case !l.reached(start):
			if !n.drained() {
				evicting++
			}
			l.keepDraining()
		case n.drained():
			drained[m.group] = append(drained[m.group], m)
		default:
			evicting++
			l.evict(ctx, n)
			l.keepDraining()
		}
	}
	for _, g := range l.groups {
		if members := drained[g]; len(members) > 0 {
			l.remove(ctx, c, g, members)
			if members[0].State == Deleting {
				trial.leaving[g] -= len(members)
			}
		}
	}
	return evicting
}

func (l *loop) keepDraining() {
	l.draining, l.quiet = true, nil
	l.lookAgainIn(0)
}

func (l *loop) evict(ctx context.Context, n *node) {
	for _, pod := range n.movablePods() {
		if l.Mistakes.DeletesPods {
			l.check("delete "+pod.Name, l.kube.core.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}))
			continue
		}
		err := l.kube.policy.Evictions(pod.Namespace).Evict(ctx, &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			// A StatefulSet's next pod has the same name.
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		})
		// A budget that refuses one pod need not hold the others.
		gone := apierrors.IsNotFound(err) || apierrors.IsConflict(err)
		if !gone && !l.check("evict "+pod.Name, err) && !apierrors.IsTooManyRequests(err) {
			return
		}
	}
}

func (l *loop) release(ctx context.Context, n *node, why string) {
	released := n.DeepCopy()
	released.Spec.Taints = slices.DeleteFunc(released.Spec.Taints, func(t corev1.Taint) bool { return t.Key == markKey })
	if _, err := l.kube.core.Nodes().Update(ctx, released, metav1.UpdateOptions{}); l.check("unmark "+n.Name, err) {
		l.logf("unmarked %s: %s", n.Name, why)
	}
}

func (k *kube) setMark(ctx context.Context, n *node) error {
	marked := n.DeepCopy()
	marked.Spec.Taints = append(marked.Spec.Taints, corev1.Taint{
		Key: markKey, Value: strconv.FormatInt(time.Now().Unix(), 10), Effect: corev1.TaintEffectNoSchedule,
	})
	_, err := k.core.Nodes().Update(ctx, marked, metav1.UpdateOptions{})
	return err
}

func (n *node) mark() *corev1.Taint {
	if i := slices.IndexFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == markKey }); i >= 0 {
		return &n.Spec.Taints[i]
	}
	return nil
}

// drained does not wait past a pod's grace, since a dead kubelet never confirms its end.
func (n *node) drained() bool {
	return !slices.ContainsFunc(n.pods, func(pod *corev1.Pod) bool {
		return !daemon(pod) && (pod.DeletionTimestamp == nil || pod.DeletionTimestamp.After(time.Now()))
	})
}

// wanted reports whether a pending pod would run on the node but for its mark.
func (n *node) wanted(pending []*corev1.Pod, others *layout) bool {
	if len(pending) == 0 || !n.ready() {
		return false
	}
	unmarked := *n.Node
	unmarked.Spec.Taints = slices.DeleteFunc(
		slices.Clone(n.Spec.Taints),
		func(t corev1.Taint) bool { return t.Key == markKey },
	)
	b := newBin(&unmarked, n.pods)
	return slices.ContainsFunc(pending, func(pod *corev1.Pod) bool {
		return b.takes(&pod.Spec, request(&pod.Spec)) && others.filterFor(pod).admits(&unmarked)
	})
}
