package checks

import (
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

// judgeClusterLimits is the part of within-bounds that judges the totals of the whole cluster. Where
// autoscalers could count in different ways, it takes the count that favours them.
func judgeClusterLimits(check *judge.Check, c *judge.Change) {
	g := c.Group
	if g == nil || c.InCall() {
		return
	}
	for _, limit := range check.Policy(g).Limits {
		perNode := limit.PerNode(autoscaler.SizeOf(g.Spec))
		switch {
		case perNode == 0:
		case c.Kind == world.TargetAsked && c.To > c.From:
			check.Decision(c, check.World.Now(), func(v *judge.View) string {
				total := check.Total(limit, func(g *world.Group) int { return leastNodes(check, v.Of(g)) })
				total += float64(perNode * float64(c.To-c.From))
				return complain(total > float64(limit.Max),
					"it asked to raise %s from %d to %d, which takes the cluster to %g %s, above the limit of %d",
					g.Name, c.From, c.To, total, limit.Unit, limit.Max)
			})
		case c.Kind == world.DeletionBegan && c.Was.Working && c.Removal.Shrink && c.Removal.Chosen:
			decided, _ := check.Removing(c.Server)
			check.Decision(c, decided, func(v *judge.View) string {
				total := check.Total(limit, func(g *world.Group) int { return mostNodes(v.Of(g)) })
				// A server that has no Node counts towards no minimum.
				return complain(total < float64(limit.Min) && v.State(c.Server).Registered,
					"it removed %s, which leaves the cluster with %g %s, below the limit of %d",
					c.Server.Name, total, limit.Unit, limit.Min)
			})
		}
	}
}

func hasNode(_ *world.Server, state world.State) bool { return state.Registered && !state.Deleting }

func leastNodes(check *judge.Check, g *judge.GroupView) int {
	// It knows a group that is not its own by its Nodes, and may have written off slots that cannot be filled.
	if !check.Tends(g.Group) || check.Setback(g.Group) != "" {
		return min(g.Count(hasNode), g.Target)
	}
	return g.Target - g.Count(func(s *world.Server, state world.State) bool {
		onItsWay := s.Booting() || s.Kubelet.OnTime && s.State.Registered
		return state.Live && state.Exists && !state.Registered && !onItsWay
	})
}

func mostNodes(g *judge.GroupView) int {
	return max(g.Target, g.Count(hasNode), g.Count(func(_ *world.Server, state world.State) bool { return state.Live }))
}
