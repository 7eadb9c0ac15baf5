package judge

import (
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

func onlyChosenVictims(check *check) {
	// The cloud picks its victim later, so the sight behind each group's latest decrement is kept.
	type decrement struct {
		sight     sight
		excusable bool
		// misread is set if the target that it meant to lower was not the real one.
		misread bool
	}
	decrements := map[*world.Group]decrement{}
	check.on(func(c *world.Change) {
		if !byAutoscaler(c) {
			return
		}
		g := c.Group
		if c.Kind == world.TargetChanged && c.To < c.From {
			s, ok := check.sightBehind(c.Cause.Request, g)
			earlier := decrements[g].misread && g.Count.Live > c.From
			decrements[g] = decrement{s, ok, earlier || ok && check.seen(present(g, c.From), s).target < c.From}
		}
		if c.Kind != world.DeletionBegan {
			return
		}
		check.judged = true
		if !c.Was.Working || c.Removal.Chosen {
			return
		}
		excuse := ""
		if d := decrements[g]; d.misread || d.excusable && lostItsVictim(check.seen(present(g, g.Target), d.sight)) {
			excuse = d.sight.excuse()
		}
		check.violate(g, excuse, "%s was working and had not been chosen, but was removed%s%s", c.Server.Name, withPods(c.Server), because(c.Cause))
	})
}

// lostItsVictim reports whether a server that was chosen or failed in the view no longer is, or has
// lost the mark by which the cloud would have picked it.
func lostItsVictim(v view) bool {
	for s, was := range v.was {
		now := s.State
		if retirable(was) && (!now.Live && was.Chosen || now.Ready && now.Running && !now.Chosen || was.CloudMarked && !now.CloudMarked) {
			return true
		}
	}
	return false
}

func withPods(s *world.Server) string {
	if n := len(undrained(s.Node)); n > 0 {
		return " with " + prose.Plural(n, "pod") + " on it"
	}
	return ""
}

func because(cause world.Cause) string {
	if cause.Request == nil {
		return ""
	}
	return " because of " + cause.Request.Op.Name + " " + cause.Request.Summary
}
