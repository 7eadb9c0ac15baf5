package checks

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var handsOff = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "hands-off",
		Promise: "The autoscaler leaves a group alone while its owner has it paused.",
	},
	Start: always(checkHandsOff),
}

func checkHandsOff(check *judge.Check) {
	pausedAt := map[*world.Group]time.Duration{}
	check.On(func(c *judge.Change) {
		g, r := c.Group, c.Cause.Request
		if c.Kind == world.PauseChanged && g.Paused {
			pausedAt[g], check.Judged = check.World.Now(), true
		}
		// What an earlier request set off is the cloud's to stop.
		if g == nil || !g.Paused || r == nil || r.InCall || r.Sent < pausedAt[g] {
			return
		}
		if deed := interference(c); deed != "" {
			check.Decision(c, r.Sent, func(v *judge.View) string {
				return complain(
					v.Of(g).Paused,
					"it %s, though %s had been paused for %s",
					deed,
					g.Name,
					prose.Rounded(r.Sent-pausedAt[g]),
				)
			})
		}
	})
}

// interference says what the autoscaler has done to a group's size, nodes or pods, or returns "". Taking
// its own marks off again is no interference.
func interference(c *judge.Change) string {
	s := c.Server
	switch {
	case c.Kind == world.TargetAsked:
		return fmt.Sprintf("asked to resize %s from %d to %d", c.Group.Name, c.From, c.To)
	case c.Disrupts:
		return fmt.Sprintf("ended the pod %s on %s", c.Pod.Name, c.Pod.Node.Server.Name)
	case s == nil || c.Was.Deleting:
		return ""
	case c.Kind == world.DeletionBegan && !c.Removal.Shrink:
		return "removed " + s.Name
	case c.Kind == world.NodeRemoved:
		return "deleted the Node of " + s.Name
	case s.State.Marked && !c.Was.Marked:
		return "marked " + s.Name + " for deletion"
	case s.State.Cordoned && !c.Was.Cordoned:
		return "cordoned " + s.Name
	}
	return ""
}
