package checks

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
		switch claim, now := c.NodeClaim, check.World.Now(); {
		case c.Kind == world.ServerDestroyed:
			delete(moved, c.Server)
		case (c.Kind == world.PodBound || c.Kind == world.PodTerminating) && !c.Workload.Daemon():
			if s := c.Pod.Node.Server; s.Group.Pool != nil && check.World.Started() {
				moved[s] = append(moved[s], now)
			}
		case c.Kind == world.NodeClaimDisrupted && claim.Disruption != world.Drifted:
			check.Decision(c, now, func(v *judge.View) string { return judgeConsolidation(v, claim, moved[claim.Server], now) })
		}
	})
}

func judgeConsolidation(v *judge.View, c *world.NodeClaim, moved []time.Duration, now time.Duration) string {
	p, chose := v.Pool(c.Group), "it chose "+nameOf(c)+" as "+c.Disruption
	if p.ConsolidateAfter == world.Never || p.OnlyEmpty && c.Disruption == world.Underutilized {
		return chose + ", which its pool does not allow"
	}
	for _, at := range slices.Backward(moved) {
		if v.Witnessed(at) {
			return complain(
				now-at < p.ConsolidateAfter-podEventSlack,
				"%s only %s after a pod came or went; consolidateAfter is %s",
				chose,
				prose.Rounded(now-at),
				prose.Rounded(p.ConsolidateAfter),
			)
		}
	}
	return ""
}
