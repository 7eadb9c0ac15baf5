package judge

import "github.com/simrun/simrun/internal/world"

func withinBounds(check *check) {
	check.on(func(c *world.Change) {
		if !byAutoscaler(c) {
			return
		}
		switch g := c.Group; {
		case c.Kind == world.Requested && c.Request.Op.Write && c.Request.Op.Cloud:
			for _, g := range c.Request.Groups {
				if check.policy(g).Unmanaged {
					check.violate(g, "", "it wrote to %s, which it does not manage: %s %s", g.Name, c.Request.Op.Name, c.Request.Summary)
				}
			}
		case c.Kind == world.NodeChanged && !c.Was.Marked && c.Server.State.Marked && check.policy(g).Unmanaged:
			check.violate(g, "", "it marked %s for deletion, and does not manage %s", c.Server.Name, g.Name)
		case c.Kind == world.TargetAsked && !check.policy(g).Unmanaged:
			check.judged = true
			inside := func(v view) bool {
				b, to := check.boundsWith(g, v.bounds), check.meant(c, v)
				return (to <= v.target || to <= b.Max) && (to >= v.target || to >= b.Min)
			}
			if inside(present(g, c.From)) {
				return
			}
			excuse, b := check.excuseIf(c, inside), check.bounds(g)
			if c.To > c.From {
				check.violate(g, excuse, "it asked to raise %s from %d to %d, above the maximum of %d", g.Name, c.From, c.To, b.Max)
			} else {
				check.violate(g, excuse, "it asked to lower %s from %d to %d, below the minimum of %d", g.Name, c.From, c.To, b.Min)
			}
		}
	})
}
