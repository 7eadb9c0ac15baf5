package invariants

import (
	"cmp"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var drainBeforeDelete = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "drain-before-delete",
		Promise: "A node is drained, or given its full grace, before its server or its Node is removed.",
	},
	Start: always(checkDrainBeforeDelete),
}

// undrained returns the pods that a drain would have to evict.
func undrained(n *world.Node) (pods []*world.Pod) {
	if n == nil {
		return nil
	}
	for _, p := range n.Pods {
		if needsDraining(p) {
			pods = append(pods, p)
		}
	}
	return pods
}

func needsDraining(p *world.Pod) bool { return !p.Workload.Daemon() && !p.Terminating }

// mark is when a node was marked, the earliest time that the mark itself can record, and when a step
// took it off, or Never.
type mark struct{ applied, says, stripped time.Duration }

var noMark = mark{world.Never, world.Never, world.Never}

// resendPause is the longest that a client library waits before it sends the same body again.
const resendPause = 5 * time.Second

// resends follows each write to the cluster that faults are failing, from its first attempt.
type resends map[string]struct{ first, lastFailed time.Duration }

func (all resends) note(r *world.Request, now time.Duration) {
	if r.Op.Cloud || !r.Op.Write {
		return
	}
	write := r.Op.Name + " " + r.Summary
	run := all[write]
	run.first, run.lastFailed = all.firstSent(r), now
	all[write] = run
	if !r.FailedByFault {
		delete(all, write)
	}
}

func (all resends) firstSent(r *world.Request) time.Duration {
	if run, failing := all[r.Op.Name+" "+r.Summary]; failing && r.Sent-run.lastFailed <= resendPause {
		return run.first
	}
	return r.Sent
}

func checkDrainBeforeDelete(check *judge.Check) {
	marks, resent := map[*world.Server]mark{}, resends{}
	stopping := map[*world.Pod]bool{}
	check.On(func(c *judge.Change) {
		s := c.Server
		switch {
		case c.Kind == world.Answered:
			resent.note(c.Request, check.World.Now())
		case c.Kind == world.PodTerminating && c.Disrupts:
			stopping[c.Pod] = true
		case c.Kind == world.PodRemoved:
			delete(stopping, c.Pod)
		case s == nil:
		case removesWorkingNode(c) && !s.Called && !forcedWithin(check.World, s, 0) && !undrainable(s):
			judgeDrain(check, c, cmp.Or(marks[s], noMark))
			judgeGrace(check, c, stopping)
			if c.Kind == world.NodeRemoved {
				delete(marks, s)
			}
		case !c.Was.Marked && s.State.Marked:
			// Someone else's mark carries whatever time they gave it.
			m := mark{applied: check.World.Now(), says: -world.Never / 2, stripped: world.Never}
			if r := c.Cause.Request; r != nil {
				// A mark records whole seconds, from a moment before its request first went out.
				m.says = resent.firstSent(r).Truncate(time.Second) - time.Second
			}
			marks[s] = m
		case c.Was.Marked && !s.State.Marked && c.ByStep():
			marks[s] = mark{marks[s].applied, marks[s].says, check.World.Now()}
		case c.Was.Marked && !s.State.Marked:
			delete(marks, s)
		}
	})
}

// removesWorkingNode reports whether the autoscaler begins the end of a server that it chose, or deletes
// a Node, which ends the pods just as surely. A server that it did not choose is a wrong victim.
func removesWorkingNode(c *judge.Change) bool {
	return c.ByAutoscaler() && c.Was.Working &&
		(c.Kind == world.DeletionBegan && c.Removal.Chosen || c.Kind == world.NodeRemoved)
}

// judgeGrace finds the pods that it told to stop, and then gave no time to.
func judgeGrace(check *judge.Check, c *judge.Change, stopping map[*world.Pod]bool) {
	if c.Kind != world.DeletionBegan || c.Removal.Drains || check.Policy(c.Group).MarkEvicts {
		return
	}
	for _, p := range c.Server.Node.Pods {
		// A pod's object gives the end of its grace in whole seconds.
		if left := p.DeletedAt + p.Grace - check.World.Now(); stopping[p] && !p.Workload.Daemon() && left > time.Second {
			check.Violate(c.Group, "", "%s was removed while the pod %s was still stopping, with %s of its grace left",
				c.Server.Name, p.Name, prose.Rounded(left))
			return
		}
	}
}

func judgeDrain(check *judge.Check, c *judge.Change, m mark) {
	check.Judged = true
	s, policy := c.Server, check.Policy(c.Group)
	pods := undrained(s.LastNode)
	if policy.Expendable != nil {
		pods = slices.DeleteFunc(pods, func(p *world.Pod) bool { return policy.Expendable(&p.Workload.Workload) })
	}
	graceOver := policy.HardGrace > 0 && check.World.Now()-m.says >= policy.HardGrace
	if len(pods) == 0 || c.Removal.Drains || graceOver && m.stripped == world.Never {
		return
	}
	sight, excusable := check.SightBehind(c)
	if m.stripped < sight.Cluster {
		m, graceOver = noMark, false
	}
	// Marking the node and then looking again shows every pod that came before the mark, unless reads are stale.
	knowable := func(p *world.Pod) bool {
		return p.Bound < sight.Cluster || !sight.Stale && (p.BoundBy != world.Scenario || p.Bound < m.applied)
	}
	excuse := ""
	if excusable && (graceOver || !slices.ContainsFunc(pods, knowable)) {
		excuse = sight.Excuse()
	}
	removed := s.Name + " was removed"
	if c.Kind == world.NodeRemoved {
		removed = "the Node of " + s.Name + " was deleted"
	}
	check.Violate(s.Group, excuse, "%s with %s on it that had not been evicted, such as %s",
		removed, prose.Plural(len(pods), "pod"), pods[0].Name)
}
