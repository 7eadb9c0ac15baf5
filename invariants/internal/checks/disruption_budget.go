package checks

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var disruptionBudget = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "disruption-budget",
		Promise: "The autoscaler disrupts no more of a NodePool's nodes at once than the pool's budgets allow.",
		OfPools: true,
	},
	Start: always(checkDisruptionBudget),
}

func checkDisruptionBudget(check *judge.Check) {
	check.On(func(c *judge.Change) {
		if c.Kind == world.NodeClaimDisrupted {
			check.Decision(c, check.World.Now(), func(v *judge.View) string { return judgeBudget(v, c.NodeClaim) })
		}
	})
}

func judgeBudget(v *judge.View, chosen *world.NodeClaim) string {
	nodes, busy := 0, 0
	for _, c := range v.Claims(chosen.Group) {
		if !c.Initialized || c.Server == nil || v.State(c.Server).Deleting {
			continue
		}
		nodes++
		if state := v.State(c.Server); c.Disruption != "" || c.Deleting || state.Registered && !state.Ready {
			busy++
		}
	}
	allowed := v.Pool(chosen.Group).Budget(chosen.Disruption, v.Time(), nodes)
	return complain(busy > allowed, "it chose %s as %s, which makes %s disrupted, deleting or unready; the budget is %d",
		nameOf(chosen), chosen.Disruption, prose.Plural(busy, "node"), allowed)
}

func nameOf(c *world.NodeClaim) string {
	if c.Server != nil {
		return c.Server.Name
	}
	return c.Name
}
