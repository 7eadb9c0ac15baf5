package invariants

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var withinBounds = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "within-bounds",
		Promise: "The autoscaler never asks for a target beyond a group's bounds, nor writes to a group that is not its own.",
	},
	Start: always(checkWithinBounds),
}

func checkWithinBounds(check *judge.Check) {
	check.On(func(c *judge.Change) {
		if !c.ByAutoscaler() {
			return
		}
		switch g := c.Group; {
		case c.Kind == world.Requested && c.Request.Op.Write && c.Request.Op.Cloud:
			for _, g := range c.Request.Groups {
				if check.Policy(g).Unmanaged {
					check.Violate(
						g,
						"",
						"it wrote to %s, which it does not manage: %s %s",
						g.Name,
						c.Request.Op.Name,
						c.Request.Summary,
					)
				}
			}
		case c.Kind == world.NodeChanged && !c.Was.Marked && c.Server.State.Marked && check.Policy(g).Unmanaged:
			check.Violate(g, "", "it marked %s for deletion, and does not manage %s", c.Server.Name, g.Name)
		case c.Kind == world.TargetAsked && !check.Policy(g).Unmanaged:
			check.Judged = true
			inside := func(v judge.View) bool {
				b, to := check.BoundsWith(g, v.Bounds), check.TargetMeant(c, v)
				return (to <= v.Target || to <= b.Max) && (to >= v.Target || to >= b.Min)
			}
			if inside(judge.Present(g, c.From)) {
				return
			}
			excuse, b := check.ExcuseIf(c, inside), check.Bounds(g)
			if c.To > c.From {
				check.Violate(g, excuse, "it asked to raise %s from %d to %d, above the maximum of %d", g.Name, c.From, c.To, b.Max)
			} else {
				check.Violate(g, excuse, "it asked to lower %s from %d to %d, below the minimum of %d", g.Name, c.From, c.To, b.Min)
			}
		}
	})
}
