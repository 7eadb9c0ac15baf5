package invariants

import (
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

// clusterLimits is the part of within-bounds that judges the totals of the whole cluster. Where
// autoscalers could count in different ways, it takes the count that favours them.
type clusterLimits struct {
	*judge.Check
	// resized holds when someone else last changed each group's size.
	resized map[*world.Group]time.Duration
}

func newClusterLimits(check *judge.Check) *clusterLimits {
	return &clusterLimits{check, map[*world.Group]time.Duration{}}
}

func (l *clusterLimits) observe(c *judge.Change) {
	g := c.Group
	switch {
	case g == nil || !l.World.Started() || c.InCall():
	case c.Kind == world.TargetChanged && !c.ByAutoscaler(), c.Kind == world.GroupCreated,
		c.Kind == world.NodeRegistered && l.Policy(g).Unmanaged, c.Kind == world.NodeRemoved && !c.ByAutoscaler():
		l.resized[g] = l.World.Now()
	case !c.ByAutoscaler():
	case c.Kind == world.TargetAsked && c.To > c.From:
		l.judgeGrowth(c)
	case c.Kind == world.DeletionBegan && c.Was.Working && c.Removal.Shrink && c.Removal.Chosen:
		l.judgeRemoval(c.Server)
	}
}

func (l *clusterLimits) judgeGrowth(c *judge.Change) {
	// It knows a group that is not its own by its Nodes, and may have written off slots that cannot be filled.
	least := func(g *world.Group) int {
		if !l.Tends(g) || l.Hindered(g) {
			return min(g.Count.Nodes, g.Target)
		}
		return g.Target - g.Count.Unregistered + booting(g)
	}
	for _, limit := range l.Policy(c.Group).Limits {
		more := float64(limit.PerNode(autoscaler.SizeOf(c.Group.Spec)) * float64(c.To-c.From))
		if total := l.Total(limit, least) + more; more > 0 && total > float64(limit.Max) {
			l.Violate(c.Group, l.excuse(l.World.Now()),
				"it asked to raise %s from %d to %d, which takes the cluster to %g %s, above the limit of %d",
				c.Group.Name, c.From, c.To, total, limit.Unit, limit.Max)
		}
	}
}

// booting counts the members that are about to get a Node.
func booting(g *world.Group) (n int) {
	for _, s := range g.Servers {
		if s.State.Live && s.State.Exists && s.Booting() {
			n++
		}
	}
	return n
}

func (l *clusterLimits) judgeRemoval(s *world.Server) {
	l.Judged = true
	most := func(g *world.Group) int { return max(g.Target, g.Count.Live, g.Count.Nodes) }
	for _, limit := range l.Policy(s.Group).Limits {
		if total := l.Total(limit, most); limit.PerNode(autoscaler.SizeOf(s.Group.Spec)) > 0 && total < float64(limit.Min) {
			decided, _ := l.Removing(s)
			l.Violate(s.Group, l.excuse(decided), "it removed %s, which leaves the cluster with %g %s, below the limit of %d",
				s.Name, total, limit.Unit, limit.Min)
		}
	}
}

// excuse says why, when it decided, the autoscaler may have had the wrong total. No write can be made
// to depend on other groups.
func (l *clusterLimits) excuse(decided time.Duration) string {
	if l.Lag() > 0 {
		return "stale answers may have hidden the cluster's size"
	}
	for _, g := range l.World.Groups {
		at, resized := l.resized[g]
		if resized && (at >= decided-l.Blindness() || l.Tends(g) && l.Hindered(g) && g.Seen.Of < at) {
			return "someone else had just changed the size of " + g.Name
		}
	}
	return ""
}
