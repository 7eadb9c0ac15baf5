package judge

import (
	"slices"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
)

// Total adds up what a limit counts, for so many nodes of each group.
func (j *Judge) Total(limit autoscaler.Limit, nodes func(*world.Group) int) (total float64) {
	for _, g := range j.World.Groups {
		total += float64(limit.PerNode(autoscaler.SizeOf(g.Spec)) * float64(nodes(g)))
	}
	return total
}

// MayGrow reports whether the group's maximum and the cluster's limits leave room for one more node,
// however an autoscaler counts the servers that are coming and going.
func (j *Judge) MayGrow(g *world.Group) bool {
	return g.Target < j.Bounds(g).Max && j.LimitReached(g) == nil
}

// LimitReached returns a limit of the cluster that one more node of the group may pass, or nil.
func (j *Judge) LimitReached(g *world.Group) *autoscaler.Limit { return j.limitReached(g, mostNodes) }

func mostNodes(g *world.Group) int { return len(g.Servers) + max(g.Target-g.Capacity, 0) }

func (j *Judge) limitReached(g *world.Group, nodes func(*world.Group) int) *autoscaler.Limit {
	for _, limit := range j.Policy(g).Limits {
		if more := limit.PerNode(autoscaler.SizeOf(g.Spec)); more > 0 && j.Total(limit, nodes)+more > float64(limit.Max) {
			return &limit
		}
	}
	return nil
}

// allowForUnknownSizes follows a failed read of some groups. Another group need not grow if, for all that the
// autoscaler can tell, those have used up a limit.
func (j *Judge) allowForUnknownSizes(unread []*world.Group, why func() string) {
	atWorst := func(g *world.Group) int {
		if slices.Contains(unread, g) {
			return max(mostNodes(g), j.Bounds(g).Max)
		}
		return mostNodes(g)
	}
	j.forgive(&setback{tasks: Grow, loss: lostRead, why: why, reaches: func(g *world.Group) bool {
		return !slices.Contains(unread, g) && j.limitReached(g, atWorst) != nil
	}})
}

// MayShrink reports whether the cluster's limits let one of the group's nodes go, however an
// autoscaler counts.
func (j *Judge) MayShrink(g *world.Group) bool {
	least := func(g *world.Group) int { return min(g.Count.Ready, g.Target) }
	return !slices.ContainsFunc(j.Policy(g).Limits, func(limit autoscaler.Limit) bool {
		less := limit.PerNode(autoscaler.SizeOf(g.Spec))
		return less > 0 && limit.Min > 0 && j.Total(limit, least)-less < float64(limit.Min)
	})
}
