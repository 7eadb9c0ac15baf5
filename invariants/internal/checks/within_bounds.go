package checks

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var withinBounds = judge.Definition{
	Invariant: catalog.Invariant{
		Name: "within-bounds",
		Promise: "The autoscaler keeps within each group's bounds and the cluster's limits, " +
			"and changes no group that is not its own.",
	},
	Start: always(checkWithinBounds),
}

func checkWithinBounds(check *judge.Check) {
	check.On(func(c *judge.Change) {
		if !c.ByAutoscaler() {
			return
		}
		judgeClusterLimits(check, c)
		switch g := c.Group; {
		case c.Kind == world.Requested && c.Request.Op.Write && c.Request.Op.Cloud:
			judgeStrayWrite(check, c.Request)
		case g == nil:
		case c.Kind == world.BoundsChanged:
			check.Violate(g, "it changed the bounds of %s, which are its owner's to set, to %d and %d", g.Name, g.Min, g.Max)
		case c.Kind == world.PauseChanged:
			check.Violate(g, "it paused or resumed %s, which only its owner may do", g.Name)
		case check.Policy(g).Unmanaged:
			// A write to the cloud has been reported as it came.
			if deed := interference(c); deed != "" && (c.Cause.Request == nil || !c.Cause.Request.Op.Cloud) {
				check.Violate(g, "it %s, and does not manage %s", deed, g.Name)
			}
		case check.Policy(g).DryRun:
			if deed := interference(c); deed != "" {
				check.Violate(g, "it %s, though it is told to run dry", deed)
			}
		case c.Kind == world.TargetAsked:
			judgeTarget(check, c)
		case c.Kind == world.NodeClaimCreated:
			judgePoolLimits(check, c)
		}
	})
}

func judgeStrayWrite(check *judge.Check, r *world.Request) {
	for _, g := range r.Groups {
		if check.Policy(g).Unmanaged {
			check.Violate(g, "it wrote to %s, which it does not manage: %s %s", g.Name, r.Op.Name, r.Summary)
		}
	}
}

func judgeTarget(check *judge.Check, c *judge.Change) {
	g := c.Group
	check.Write(c, func(v *judge.View) string {
		from, to, b := v.Of(g).Target, v.TargetMeant(), check.BoundsWith(g, v.Of(g).Bounds)
		if to > from && to > b.Max {
			return fmt.Sprintf("it asked to raise %s from %d to %d, above the maximum of %d", g.Name, from, to, b.Max)
		} else if to < from && to < b.Min && (to < g.Count.Ready || !check.Policy(g).ForcesOutFailed) {
			return fmt.Sprintf("it asked to lower %s from %d to %d, below the minimum of %d", g.Name, from, to, b.Min)
		}
		return ""
	})
}

// judgePoolLimits lets a burst overrun, so it counts only the nodes that have been there for a while.
func judgePoolLimits(check *judge.Check, c *judge.Change) {
	g, now := c.Group, check.World.Now()
	if len(g.Pool.Limits) == 0 {
		return
	}
	check.Decision(c, now, func(v *judge.View) string {
		used := world.PoolUsage(slices.DeleteFunc(g.Live(), func(s *world.Server) bool {
			return s.Launched > now-judge.FreshSight || !v.State(s).Exists || !s.State.Exists || s.State.Marked ||
				s.NodeClaim == nil || s.NodeClaim.Leaving() || s.Node != nil && s.Node.Deleting
		}))
		limits := v.Pool(g).Limits
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			// Every node has processors, but not every node a GPU.
			amount, limit := used[name], limits[name]
			if over := amount.Cmp(limit); over > 0 || over == 0 && (name == corev1.ResourceCPU || name == "nodes") {
				return fmt.Sprintf(
					"it claimed another node of %s, which already has %s of its limit of %s %s",
					g.Name,
					&amount,
					&limit,
					name,
				)
			}
		}
		return ""
	})
}
