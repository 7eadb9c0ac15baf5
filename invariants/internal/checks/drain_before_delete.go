package checks

import (
	"fmt"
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

func checkDrainBeforeDelete(check *judge.Check) {
	stopping := map[*world.Pod]bool{}
	check.On(func(c *judge.Change) {
		switch s := c.Server; {
		case c.Kind == world.PodTerminating && c.Disrupts:
			stopping[c.Pod] = true
		case c.Kind == world.PodRemoved:
			delete(stopping, c.Pod)
		case removesWorkingNode(c) && !s.Called && !forcedWithin(check.World, s, 0) && !undrainable(s):
			check.Write(c, func(v *judge.View) string { return judgeDrain(check, v, c) })
			judgeGrace(check, c, stopping)
		}
	})
}

// removesWorkingNode reports whether the autoscaler begins the end of a server that it chose, or deletes
// a Node, which ends the pods just as surely. A server that it did not choose is a wrong victim.
func removesWorkingNode(c *judge.Change) bool {
	return c.ByAutoscaler() && c.Was.Working &&
		(c.Kind == world.DeletionBegan && c.Removal.Chosen || c.Kind == world.NodeRemoved)
}

func judgeDrain(check *judge.Check, v *judge.View, c *judge.Change) string {
	s, hardGrace := c.Server, check.Policy(c.Group).HardGrace
	pods := slices.DeleteFunc(movable(check, s.LastNode), v.Unseen)
	graceOver := hardGrace > 0 && (c.Was.Marked || v.State(s).Marked) && check.MarkAge(s) >= hardGrace
	hasNoNode := c.Kind == world.DeletionBegan && !v.State(s).Registered
	if len(pods) == 0 || hasNoNode || c.Removal.Drains || graceOver {
		return ""
	}
	removed := s.Name + " was removed"
	if c.Kind == world.NodeRemoved {
		removed = "the Node of " + s.Name + " was deleted"
	}
	return fmt.Sprintf(
		"%s with %s on it that had not been evicted, such as %s",
		removed,
		prose.Plural(len(pods), "pod"),
		pods[0].Name,
	)
}

// judgeGrace finds the pods that it told to stop, and then gave no time to.
func judgeGrace(check *judge.Check, c *judge.Change, stopping map[*world.Pod]bool) {
	if c.Kind != world.DeletionBegan || c.Removal.Drains || check.Policy(c.Group).MarkEvicts {
		return
	}
	for _, p := range c.Server.Node.Pods {
		// A pod's object gives the end of its grace in whole seconds.
		if left := p.DeletedAt + p.Grace - check.World.Now(); stopping[p] && !p.Workload.Daemon() && left > time.Second {
			check.Violate(c.Group, "%s was removed while the pod %s was still stopping, with %s of its grace left",
				c.Server.Name, p.Name, prose.Rounded(left))
			return
		}
	}
}
