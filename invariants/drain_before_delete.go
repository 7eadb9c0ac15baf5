package invariants

import (
	"slices"
	"time"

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

func drainBeforeDelete(check *check) {
	markedAt := map[*world.Server]time.Duration{}
	check.on(func(c *world.Change) {
		s := c.Server
		switch {
		case s == nil:
		case !c.Was.Marked && s.State.Marked:
			// Someone else's mark carries whatever time they gave it.
			markedAt[s] = -world.Never / 2
			if r := c.Cause.Request; r != nil {
				// A mark records whole seconds, from a moment before its request went out.
				markedAt[s] = r.Sent.Truncate(time.Second) - time.Second
			}
		case c.Was.Marked && !s.State.Marked:
			delete(markedAt, s)
		case c.Kind == world.DeletionBegan && byAutoscaler(c) && c.Removal.Chosen && c.Was.Working && !s.Called:
			check.judged = true
			since, marked := markedAt[s]
			grace := check.policy(s.Group).HardGrace
			pods := undrained(s.Node)
			if expendable := check.policy(s.Group).Expendable; expendable != nil {
				pods = slices.DeleteFunc(pods, func(p *world.Pod) bool { return expendable(p.Workload.Spec) })
			}
			if len(pods) == 0 || c.Removal.Drains || marked && grace > 0 && check.world.Now()-since >= grace {
				return
			}
			check.violate(s.Group, unseenPods(check, c, pods), "%s was removed with %s on it that had not been evicted, such as %s",
				s.Name, plural(len(pods), "pod"), pods[0].Name)
		}
	})
}

// unseenPods returns an excuse if the autoscaler cannot have known of any of the pods.
func unseenPods(check *check, c *world.Change, pods []*world.Pod) string {
	sight, ok := check.sightBehind(c.Cause.Request, c.Group)
	knowable := func(p *world.Pod) bool { return p.Bound < sight.cluster || p.BoundBy != world.Scenario && !sight.stale }
	if !ok || slices.ContainsFunc(pods, knowable) {
		return ""
	}
	return sight.excuse()
}
