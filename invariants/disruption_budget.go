package invariants

import (
	"slices"
	"time"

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
	// ended holds when each of a pool's nodes stopped counting.
	ended := map[*world.Group][]time.Duration{}
	check.On(func(c *judge.Change) {
		g, now := c.Group, check.World.Now()
		// It may have decided on what was true this long ago.
		since := now - check.Blindness()
		switch {
		case c.Kind == world.DeletionBegan, c.Kind == world.ServerDestroyed && !c.Was.Deleting:
			ended[g] = append(ended[g], now)
		case c.Kind == world.NodeClaimDisrupted:
			check.Judged = true
			ended[g] = slices.DeleteFunc(ended[g], func(at time.Duration) bool { return at < since })
			judgeBudget(check, c.NodeClaim, len(ended[g]), since)
		}
	})
}

func judgeBudget(check *judge.Check, chosen *world.NodeClaim, nodes int, since time.Duration) {
	g, busy, allowed := chosen.Group, 0, 0
	for _, c := range g.NodeClaims {
		if !counted(c) {
			continue
		}
		nodes++
		n := c.Server.Node
		if c.Disruption != "" || c.Deleting && c.DeletedAt < since ||
			n != nil && n.Ready != world.True && n.Transition < since {
			busy++
		}
	}
	for p := g.Pool; p != nil; p = p.Before {
		for _, at := range []time.Duration{since, check.World.Now()} {
			allowed = max(allowed, p.Budget(chosen.Disruption, check.World.Time(at), nodes))
		}
		if p.Since < since {
			break
		}
	}
	if busy > allowed {
		check.Violate(
			g,
			excuseOfFault(check, g),
			"it chose %s as %s, which makes %s disrupted, deleting or unready; the budget is %d",
			nameOf(chosen),
			chosen.Disruption,
			prose.Plural(busy, "node"),
			allowed,
		)
	}
}

// excuseOfFault is for a decision that a fault may have parted from the facts behind it.
func excuseOfFault(check *judge.Check, g *world.Group) string {
	if check.Hindered(g) {
		return "a fault was holding up its requests, or showing it the past"
	}
	return ""
}

func nameOf(c *world.NodeClaim) string {
	if c.Server != nil {
		return c.Server.Name
	}
	return c.Name
}
