package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var noSurplus = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "no-surplus",
		Promise:  "A nearly idle group above its minimum shrinks in time.",
		Settings: []string{"within", "utilization"},
	},
	NeedsLoop: true,
	Start:     always(checkNoSurplus),
}

// surplus watches one group.
type surplus struct {
	*judge.Deadline
	fits  *fits
	below float64
	// used is what the pods bound to the group's nodes request.
	used world.Resources
}

func checkNoSurplus(check *judge.Check) {
	groups := map[*world.Group]*surplus{}
	check.On(func(c *judge.Change) {
		s := groups[c.Group]
		switch {
		case c.Kind == world.GroupCreated && check.World.Manifests.Pool(c.Group.Name) != nil:
		case c.Kind == world.GroupCreated && !check.Policy(c.Group).NoScaleDown:
			groups[c.Group] = newSurplus(check, c.Group)
		case s == nil:
		case c.Kind == world.PodBound:
			s.used = s.used.Plus(c.Pod.Revision.Request, 1)
		case c.Kind == world.PodRemoved:
			s.used = s.used.Plus(c.Pod.Revision.Request, -1)
		case c.Kind == world.TargetChanged && c.To < c.From:
			s.Set(false)
		}
	})
	check.OnChanged(func() {
		for _, g := range check.World.Groups {
			if s := groups[g]; s != nil {
				s.Set(check.Tends(g) && g.Target > check.Bounds(g).Min && s.utilization() < s.below && s.canShrink())
			}
		}
	})
	if len(check.World.Manifests.Pools) > 0 {
		watchEmptyNodes(check)
		return
	}
	check.AtEnd = func() { check.Off = len(groups) == 0 }
}

// watchEmptyNodes is the check for a pool, which is sure to remove only a node that has no pod to move.
func watchEmptyNodes(check *judge.Check) {
	used := map[*world.Server]time.Duration{}
	check.On(func(c *judge.Change) {
		if c.Pod != nil && c.Pod.Node != nil && !c.Workload.Daemon() {
			used[c.Pod.Node.Server] = check.World.Now()
		}
	})
	due := func(c *world.NodeClaim) bool {
		p, n := c.Group.Pool, c.Server.Node
		return !p.Static && !check.Policy(c.Group).NoScaleDown && len(undrained(n)) == 0 &&
			check.World.Now()-max(used[c.Server], n.Transition) >= p.ConsolidateAfter && !awaited(check, n)
	}
	watchStalls(check, judge.Trim, world.Empty, due, "has been empty beyond its pool's consolidateAfter")
}

// awaited reports whether the pods that are still to leave other nodes could use an empty node, and all like it.
func awaited(check *judge.Check, n *world.Node) bool {
	pods, empty := 0, 0
	check.World.EachServer(func(s *world.Server) {
		switch {
		case s.NodeClaim == nil || s.Node == nil:
		case s.NodeClaim.Leaving() || s.Node.Deleting:
			pods += len(slices.DeleteFunc(movable(check, s.Node), func(p *world.Pod) bool {
				return !p.Revision.Accepts(n.NodeSpec) || n.Free().Holds(p.Revision.Request) == 0
			}))
		case s.Group == n.Server.Group && inService(s.NodeClaim) && len(undrained(s.Node)) == 0:
			empty++
		}
	})
	return empty <= pods
}

func newSurplus(check *judge.Check, g *world.Group) *surplus {
	p := check.Policy(g)
	below := 0.1
	if p.ScaleDownBelow > 0 {
		below = min(below, p.ScaleDownBelow)
	}
	s := &surplus{
		fits:  newFits(check.World),
		below: float64(setting(check.Settings.Utilization, scenarios.Fraction(below))),
	}
	within := setting(check.Settings.Within, time.Hour+p.ScaleDownDelay)
	s.Deadline = check.NewDeadline(g, judge.Trim, within, func() string {
		return fmt.Sprintf("%s, at %d with a minimum of %d and %.0f%% in use, has not shrunk",
			g.Name, g.Target, check.Bounds(g).Min, 100*s.utilization())
	})
	return s
}

// utilization counts the pending pods that are meant for the group too.
func (s *surplus) utilization() float64 {
	g, used := s.Group, s.used
	if g.Count.Ready == 0 {
		return 1
	}
	for _, wl := range s.Check.World.Revisions {
		if wl.Pending > 0 && !wl.Daemon() && s.fits.of(wl, g).somewhere {
			used = used.Plus(wl.Request, wl.Pending)
		}
	}
	return used.Share(world.Resources{}.Plus(g.Allocatable(), g.Count.Ready))
}

// canShrink reports whether some node is not pinned. The minimum is one of usable nodes, so an
// operator's cordon does not make the rest surplus.
func (s *surplus) canShrink() bool {
	usable := func(server *world.Server) bool {
		return server.State.Working && !server.Detached && !lostProviderID(server) && !s.Check.CordonedByOthers(server)
	}
	count := 0
	for _, server := range s.Group.Servers {
		if usable(server) {
			count++
		}
	}
	return count > s.Check.Bounds(s.Group).Min && s.Check.MayShrink(s.Group) &&
		slices.ContainsFunc(s.Group.Servers, func(server *world.Server) bool { return usable(server) && !s.pinned(server) })
}

func (s *surplus) pinned(server *world.Server) bool {
	pods, busy := undrained(server.Node), s.Check.Policy(s.Group).NodeBusyAbove
	if keeps := s.Check.Policy(s.Group).Unevictable; keeps != nil &&
		slices.ContainsFunc(pods, func(p *world.Pod) bool { return keeps(&p.Revision.Workload) }) {
		return true
	}
	return s.Check.OptedOut(server) || behindWorkingServer(server) ||
		busy > 0 && server.Node.Used.Share(server.Node.Allocatable()) >= busy ||
		overBudget(pods) ||
		!fitElsewhere(s.Check.World, server.Node, pods)
}

// overBudget reports whether some disruption budget would not let all of the pods go at once.
func overBudget(pods []*world.Pod) bool {
	count := map[*world.Budget]int{}
	for _, p := range pods {
		for _, b := range p.Revision.Budgets {
			count[b]++
			if count[b] > b.Now().Allowed || len(p.Revision.Budgets) > 1 {
				return true
			}
		}
	}
	return false
}

// fitElsewhere reports whether other nodes would take the pods, in whatever order they are tried.
func fitElsewhere(w *cluster.Cluster, from *world.Node, pods []*world.Pod) bool {
	trial := w.Try()
	defer trial.Undo()
	place := func(p *world.Pod) bool {
		// Only within its own zone is a move sure not to get in the way of another.
		keys := w.WideKeys(p.Revision)
		for _, g := range w.Groups {
			for _, s := range g.Servers {
				n := s.Node
				elsewhere := func(key string) bool { return n.Labels[key] != from.Labels[key] }
				if s.State.Working && n != from && !slices.ContainsFunc(keys, elsewhere) && w.Feasible(p, n) {
					trial.Put(p, n)
					return true
				}
			}
		}
		return false
	}
	for _, p := range pods {
		trial.Lift(p)
	}
	return !slices.ContainsFunc(pods, func(p *world.Pod) bool { return w.Joins(p.Revision) || !place(p) })
}
