package judge

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// undrained returns the pods that a drain would have to evict.
func undrained(n *world.Node) (pods []*world.Pod) {
	if n == nil {
		return nil
	}
	for _, p := range n.Pods {
		if !p.Workload.Spec.DaemonSet && !p.Terminating {
			pods = append(pods, p)
		}
	}
	return pods
}

// mark is when a node was marked, and the earliest time that the mark itself can record.
type mark struct{ applied, says time.Duration }

func drainBeforeDelete(check *check) {
	marks := map[*world.Server]mark{}
	check.on(func(c *world.Change) {
		s := c.Server
		switch {
		case s == nil:
		case !c.Was.Marked && s.State.Marked:
			// Someone else's mark carries whatever time they gave it.
			m := mark{applied: check.world.Now(), says: -world.Never / 2}
			if r := c.Cause.Request; r != nil {
				// A mark records whole seconds, from a moment before its request went out.
				m.says = r.Sent.Truncate(time.Second) - time.Second
			}
			marks[s] = m
		case c.Was.Marked && !s.State.Marked:
			delete(marks, s)
		case c.Kind == world.DeletionBegan && byAutoscaler(c) && c.Removal.Chosen && c.Was.Working && !s.Called:
			check.judged = true
			m, marked := marks[s]
			grace := check.policy(s.Group).HardGrace
			pods := undrained(s.Node)
			if expendable := check.policy(s.Group).Expendable; expendable != nil {
				pods = slices.DeleteFunc(pods, func(p *world.Pod) bool { return expendable(p.Workload.Spec) })
			}
			if len(pods) == 0 || c.Removal.Drains || marked && grace > 0 && check.world.Now()-m.says >= grace {
				return
			}
			if !marked {
				m.applied = world.Never
			}
			check.violate(s.Group, unseenPods(check, c, pods, m.applied), "%s was removed with %s on it that had not been evicted, such as %s",
				s.Name, prose.Plural(len(pods), "pod"), pods[0].Name)
		}
	})
}

// unseenPods returns an excuse if the autoscaler cannot have known of any of the pods. Marking the
// node and then looking again shows every pod that came before the mark, unless reads are stale.
func unseenPods(check *check, c *world.Change, pods []*world.Pod, marked time.Duration) string {
	sight, ok := check.sightBehind(c)
	knowable := func(p *world.Pod) bool {
		return p.Bound < sight.cluster || !sight.stale && (p.BoundBy != world.Scenario || p.Bound < marked)
	}
	if !ok || slices.ContainsFunc(pods, knowable) {
		return ""
	}
	return sight.excuse()
}
