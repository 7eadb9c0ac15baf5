package checks

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var noThrash = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "no-thrash",
		Promise:  "Under steady demand a group does not keep turning between growing and shrinking.",
		Settings: []string{"within", "turns", "marks"},
	},
	NeedsLoop: true,
	Start:     always(checkNoThrash),
}

// course is which way a group last went under steady demand, and when it turned.
type course struct {
	spell   *calmSpell
	growing bool
	turns   []time.Duration
}

func checkNoThrash(check *judge.Check) {
	allowed, window := setting(check.Settings.Turns, 4), setting(check.Settings.Within, time.Hour)
	marks := setting(check.Settings.Marks, false)
	courses, calm := map[*world.Group]*course{}, newCalm(check)
	move := func(g *world.Group, growing bool) {
		way, now := courses[g], check.World.Now()
		if rotating(check, g, growing) || way != nil && way.growing == growing && way.spell == calm.of(g) {
			return
		}
		check.Judged = true
		if hindrance := check.Hindrance(g); hindrance != "" {
			check.Skip("it resized " + g.Name + " under " + hindrance)
			return
		} else if way == nil || way.spell != calm.of(g) {
			if way != nil && len(way.turns) > 1 {
				check.Skip("something changed " + g.Name + " or its demand while it was turning")
			}
			courses[g] = &course{spell: calm.of(g), growing: growing}
			return
		}
		way.growing = growing
		way.turns = append(slices.DeleteFunc(way.turns, func(at time.Duration) bool { return now-at > window }), now)
		if len(way.turns) > allowed {
			check.Violate(g, "%s turned between growing and shrinking %s in %s, with demand unchanged",
				g.Name, prose.Plural(len(way.turns), "time"), prose.Rounded(now-way.turns[0]))
			way.turns = nil
		}
	}
	watchChurn(calm, allowed, window)
	lost := casualties{}
	check.On(func(c *judge.Change) {
		lost.note(check.World, c)
		switch {
		case !c.ByAutoscaler() || c.InCall(), c.Group != nil && c.Group.Pool != nil,
			c.Kind == world.TargetChanged && c.To < c.From && lost.clear(c.Group, c.From-c.To):
		case c.Kind == world.TargetChanged:
			move(c.Group, c.To > c.From)
		case c.Kind == world.DeletionBegan && c.Was.Working && !c.Removal.Shrink && !tooOld(check, c.Server):
			// The target stays, so the cloud replaces the server.
			move(c.Group, false)
			move(c.Group, true)
		case marks && c.Server != nil && c.Server.State.Live && c.Server.State.Registered &&
			c.Was.Marked != c.Server.State.Marked:
			move(c.Group, c.Was.Marked)
		}
	})
}

// watchChurn is the check for pools. Their nodes may be replaced any number of times, if that lowers the cost.
func watchChurn(calm *calm, allowed int, window time.Duration) {
	type removal struct {
		at    time.Duration
		cost  float64
		spell *calmSpell
		pool  *world.Group
	}
	var removals []removal
	launchedIn := map[*world.NodeClaim]*calmSpell{}
	calm.On(func(c *judge.Change) {
		claim, g, now := c.NodeClaim, c.Group, calm.World.Now()
		if c.Kind == world.NodeClaimCreated && calm.World.Started() {
			launchedIn[claim] = calm.of(g)
		}
		if c.Kind != world.NodeClaimDeleted {
			return
		}
		defer delete(launchedIn, claim)
		calm.Judged = calm.Judged || claim.Voluntary()
		if !claim.Voluntary() || launchedIn[claim] != calm.of(g) {
			return
		} else if hindrance := calm.Hindrance(g); hindrance != "" {
			calm.Skip("it removed " + nameOf(claim) + " under " + hindrance)
			return
		}
		removals = slices.DeleteFunc(
			removals,
			func(r removal) bool { return now-r.at > window || r.spell != calm.of(r.pool) },
		)
		removals = append(removals, removal{now, hourlyCost(calm.World), calm.of(g), g})
		// The nodes of one decision go at once, and leave the same cost.
		together := func(a, b removal) bool { return (a.at - b.at).Abs() < time.Minute/4 }
		first, last := removals[0], removals[len(removals)-1]
		if len(slices.CompactFunc(slices.Clone(removals), together)) > allowed && last.cost >= first.cost {
			calm.Violate(g, "with demand unchanged, it removed %s in %s that it had only just launched, and saved nothing",
				prose.Plural(len(removals), "node"), prose.Rounded(now-first.at))
			removals = nil
		}
	})
}

// hourlyCost is that of the pools' nodes that are to stay.
func hourlyCost(w *cluster.Cluster) (cost float64) {
	for _, g := range w.Groups {
		for _, c := range g.NodeClaims {
			if c.Server != nil && !c.Leaving() {
				cost += c.Server.Shaped().ListPrice
			}
		}
	}
	return cost
}

// rotating reports whether a change of target serves to replace a node that is past its age.
func rotating(check *judge.Check, g *world.Group, raise bool) bool {
	return slices.ContainsFunc(g.Servers, func(s *world.Server) bool {
		return s.State.Live && (raise || s.State.Chosen) && tooOld(check, s)
	})
}

func tooOld(check *judge.Check, s *world.Server) bool {
	age := ageLimit(check, s.Group)
	return age > 0 && s.Node != nil && check.World.Now()-s.Node.Created >= age-time.Second
}

// casualties are the servers that a step broke, or that were launched into a fault, and do not work.
// Clearing one away comes long after the step, and is no change of mind. One is false once a decrement that
// named nobody has been put down to it.
type casualties map[*world.Server]bool

func (all casualties) note(w *cluster.Cluster, c *judge.Change) {
	switch s := c.Server; {
	case s == nil:
	case s.State.Working || !s.State.Exists && !s.State.Member:
		delete(all, s)
	case c.Cause.Actor == world.Scenario && c.Was != s.State, c.Kind == world.ServerLaunched && w.JoinHindered(s):
		all[s] = true
	}
}

// clear reports whether a decrement is for casualties alone. Each counts once. While any server is
// chosen, a casualty that is not cannot be what was meant.
func (all casualties) clear(g *world.Group, units int) bool {
	anyChosen := slices.ContainsFunc(g.Servers, func(s *world.Server) bool { return s.State.Live && s.State.Chosen })
	for _, s := range g.Servers {
		switch unspent, broken := all[s]; {
		case units == 0 || !broken || !s.State.Live:
		case s.State.Chosen:
			delete(all, s)
			units--
		case unspent && !anyChosen:
			all[s] = false
			units--
		}
	}
	return units == 0
}
