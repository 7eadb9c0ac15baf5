package checks

import (
	"slices"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var driftReplaced = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "drift-replaced",
		Promise:  "A node that no longer matches its NodePool is replaced in time, unless something protects it.",
		OfPools:  true,
		Settings: []string{"within"},
	},
	NeedsLoop: true,
	Start:     always(checkDriftReplaced),
}

func checkDriftReplaced(check *judge.Check) {
	offers := newOffers(check)
	due := func(c *world.NodeClaim) bool { return check.World.HasDrifted(c) && replaceable(offers, c.Server) }
	watchStalls(check, judge.Grow|judge.Remove, world.Drifted, due, "has drifted from its pool with nothing to protect it")
}

// replaceable reports whether each of the node's pods would have somewhere to go.
func replaceable(o *offers, s *world.Server) bool {
	pods := movable(o.Check, s.Node)
	if fitElsewhere(o.World, s.Node, pods) {
		return true
	}
	trial := o.World.Try()
	defer trial.Undo()
	for _, p := range pods {
		trial.Lift(p)
	}
	return !slices.ContainsFunc(pods, func(p *world.Pod) bool {
		return o.World.Joins(p.Revision) || !slices.ContainsFunc(o.World.Groups, func(g *world.Group) bool {
			return g.Pool != nil && o.helps(p, g)
		})
	})
}
