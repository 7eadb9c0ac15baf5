package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// surplus watches one group.
type surplus struct {
	*deadline
	below float64
	// used is what the pods bound to the group's nodes request.
	used world.Resources
}

func noSurplus(check *check) {
	groups := map[*world.Group]*surplus{}
	check.on(func(c *world.Change) {
		s := groups[c.Group]
		switch {
		case c.Kind == world.GroupCreated && !check.policy(c.Group).NoScaleDown:
			groups[c.Group] = newSurplus(check, c.Group)
		case s == nil:
		case c.Kind == world.PodBound:
			s.used = s.used.Plus(c.Workload.Request, 1)
		case c.Kind == world.PodRemoved:
			s.used = s.used.Plus(c.Workload.Request, -1)
		case c.Kind == world.TargetChanged && c.To < c.From:
			s.set(false)
		}
	})
	check.onChanged(func() {
		for _, g := range check.world.Groups {
			if s := groups[g]; s != nil {
				s.set(check.tended(g) && g.Target > check.bounds(g).Min && s.utilization() < s.below && s.canShrink())
			}
		}
	})
	check.atEnd = func() { check.off = len(groups) == 0 }
}

func newSurplus(check *check, g *world.Group) *surplus {
	p := check.policy(g)
	below := 0.1
	if p.ScaleDownBelow > 0 {
		below = min(below, p.ScaleDownBelow)
	}
	s := &surplus{below: float64(setting(check.settings.Utilization, scenarios.Fraction(below)))}
	s.deadline = check.newDeadline(g, setting(check.settings.Within, time.Hour+p.ScaleDownDelay), func() string {
		return fmt.Sprintf("%s, at %d with a minimum of %d and %.0f%% in use, has not shrunk", g.Name, g.Target, check.bounds(g).Min, 100*s.utilization())
	})
	return s
}

// utilization counts the pending pods that are meant for the group too.
func (s *surplus) utilization() float64 {
	g, used := s.group, s.used
	if g.Count.Ready == 0 {
		return 1
	}
	for _, wl := range s.check.world.Workloads {
		if wl.Pending > 0 && s.check.fit(wl, g).somewhere {
			used = used.Plus(wl.Request, wl.Pending)
		}
	}
	return used.Share(world.Resources{}.Plus(g.Allocatable(), g.Count.Ready))
}

// canShrink reports whether some node is not pinned. The minimum is one of usable nodes, so an
// operator's cordon does not make the rest surplus.
func (s *surplus) canShrink() bool {
	usable := func(server *world.Server) bool {
		return server.State.Working && !server.Detached && !anonymous(server) && !s.check.setAside(server)
	}
	count := 0
	for _, server := range s.group.Servers {
		if usable(server) {
			count++
		}
	}
	return count > s.check.bounds(s.group).Min &&
		slices.ContainsFunc(s.group.Servers, func(server *world.Server) bool { return usable(server) && !s.pinned(server) })
}

func (s *surplus) pinned(server *world.Server) bool {
	pods, busy := undrained(server.Node), s.check.policy(s.group).NodeBusyAbove
	if keeps := s.check.policy(s.group).Unevictable; keeps != nil && slices.ContainsFunc(pods, func(p *world.Pod) bool { return keeps(p.Workload.Spec) }) {
		return true
	}
	return s.check.optedOut(server) || shielded(server) || busy > 0 && server.Node.Used.Share(s.group.Allocatable()) >= busy ||
		overBudget(pods) || !fitElsewhere(s.check.world, server.Node, pods)
}

// overBudget reports whether some disruption budget would not let all of the pods go at once.
func overBudget(pods []*world.Pod) bool {
	count := map[*world.Workload]int{}
	return slices.ContainsFunc(pods, func(p *world.Pod) bool {
		count[p.Workload]++
		return p.Workload.Spec.MinAvailable != nil && count[p.Workload] > p.Workload.Budget().Allowed
	})
}

func fitElsewhere(w *world.World, from *world.Node, pods []*world.Pod) bool {
	taken := map[*world.Node]world.Resources{}
	place := func(p *world.Pod) bool {
		// Only within its zone is a move sure to keep a spread that holds now.
		spreads := p.Workload.Spec.Spread > 0
		if spreads && !w.Spread(p.Workload).Admits(from.Zone(), 0) {
			return false
		}
		for _, g := range w.Groups {
			for _, s := range g.Servers {
				n, request := s.Node, p.Workload.Request
				if s.State.Working && n != from && n.Free().Plus(taken[n], -1).Holds(request) > 0 && p.Workload.Accepts(n.NodeSpec) &&
					(!spreads || n.Zone() == from.Zone()) {
					taken[n] = taken[n].Plus(request, 1)
					return true
				}
			}
		}
		return false
	}
	return !slices.ContainsFunc(pods, func(p *world.Pod) bool { return !place(p) })
}
