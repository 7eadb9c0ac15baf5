package invariants

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var consolidateAfter = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "consolidate-after",
		Promise: "A NodePool's node is consolidated only if its policy allows, and once its pods have been still for long enough.",
		OfPools: true,
	},
	Start: always(checkConsolidateAfter),
}

// podEventSlack is how close together two pods may come or go and count as one.
const podEventSlack = 15 * time.Second

func checkConsolidateAfter(check *judge.Check) {
	moved := map[*world.Server][]time.Duration{}
	check.On(func(c *judge.Change) {
		now := check.World.Now()
		switch {
		case c.Kind == world.FaultFired, c.Kind == world.FaultBegan, c.Kind == world.Exited, c.Kind == world.Crashed:
			// It may never have heard of those pods.
			clear(moved)
		case c.Kind == world.ServerDestroyed:
			delete(moved, c.Server)
		case (c.Kind == world.PodBound || c.Kind == world.PodTerminating) && !c.Workload.Daemon():
			if s := c.Pod.Node.Server; s.Group.Pool != nil && check.World.Started() && !check.Hindered(s.Group) {
				moved[s] = append(moved[s], now)
			}
		case c.Kind == world.NodeClaimDisrupted && c.NodeClaim.Disruption != world.Drifted:
			judgeConsolidation(check, c.NodeClaim, moved[c.NodeClaim.Server])
		}
	})
}

func judgeConsolidation(check *judge.Check, c *world.NodeClaim, moved []time.Duration) {
	g, now := c.Group, check.World.Now()
	known := now - check.Blindness()
	if g.Pool.Since > known {
		return
	}
	check.Judged = true
	seen, _ := slices.BinarySearch(moved, known)
	switch wait := g.Pool.ConsolidateAfter; {
	case wait == world.Never, g.Pool.OnlyEmpty && c.Disruption == world.Underutilized:
		check.Violate(g, excuseOfFault(check, g), "it chose %s as %s, which its pool does not allow", nameOf(c), c.Disruption)
	case seen > 0 && now-moved[seen-1] < wait-podEventSlack:
		check.Violate(
			g,
			excuseOfFault(check, g),
			"it chose %s as %s only %s after a pod came or went; consolidateAfter is %s",
			nameOf(c),
			c.Disruption,
			prose.Rounded(now-moved[seen-1]),
			prose.Rounded(wait),
		)
	}
}
