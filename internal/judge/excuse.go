package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Some races no client can win. A violation is excused if it would not be one in the world that the
// autoscaler last saw, a step made the difference, that sight was fresh or falsified, and the API
// offers no precondition.

// history holds the recent changes that a view may have to undo.
type history struct {
	// keep is how long they are kept. all is set if stale reads can hide anyone's change.
	keep    time.Duration
	all     bool
	changes []pastChange
	// touched holds the servers that a step has changed. What the autoscaler then does to them is kept too.
	touched map[*world.Server]bool
}

type pastChange struct {
	at time.Duration
	Change
	// became is the server's state after the change.
	became world.State
}

func newHistory(sc *scenarios.Scenario) history {
	h := history{keep: time.Hour, touched: map[*world.Server]bool{}}
	for _, step := range sc.Timeline {
		if step.StaleReads != nil {
			h.all, h.keep = true, max(h.keep, time.Hour+step.StaleReads.Lag)
		}
	}
	return h
}

func (h *history) record(c *Change, now time.Duration) {
	matters := c.Kind == world.TargetChanged || c.Kind == world.BoundsChanged || c.Server != nil && c.Was != c.Server.State
	if !matters || !h.all && !c.ByStep() && (!ownDoing(c) || !h.touched[c.Server]) {
		return
	}
	for len(h.changes) > 0 && h.changes[0].at < now-h.keep {
		h.changes = h.changes[1:]
	}
	past := pastChange{at: now, Change: *c}
	if c.Server != nil {
		past.became, h.touched[c.Server] = c.Server.State, true
	}
	h.changes = append(h.changes, past)
}

func (h *history) since(at time.Duration) []pastChange {
	first, _ := slices.BinarySearchFunc(
		h.changes,
		at,
		func(c pastChange, at time.Duration) int { return cmp.Compare(c.at, at) },
	)
	return h.changes[first:]
}

// ByStep reports whether a step set the change off. It leaves out a launch that lands, which is the cloud's own progress whoever asked for it.
func (c *Change) ByStep() bool {
	return c.Cause.Actor == world.Scenario && c.Kind != world.ServerLaunched
}

// ownDoing takes in the start and the end of a call.
func ownDoing(c *Change) bool { return c.ByAutoscaler() || c.Kind == world.ServerMarked }

// View is a group as it is, or as the autoscaler saw it.
type View struct {
	Group  *world.Group
	Target int
	Bounds autoscaler.Bounds
	// was holds the servers whose state differs from the present.
	was map[*world.Server]world.State
}

// Present returns the group as it is, at some target.
func Present(g *world.Group, target int) View {
	return View{Group: g, Target: target, Bounds: autoscaler.Bounds{Min: g.Min, Max: g.Max}}
}

// seen returns v without the changes that the sight missed.
func (j *Judge) seen(v View, s Sight) View {
	v.was = map[*world.Server]world.State{}
	boundsUndone := false
	for _, c := range j.history.since(min(s.bounds, s.Cluster)) {
		_, undone := v.was[c.Server]
		switch {
		case c.Group != v.Group:
		case !s.missed(&c):
			if undone && (ownDoing(&c.Change) || c.Removal.Shrink) {
				v.learn(&c)
			}
		case c.Server != nil && c.at >= s.Cluster && !undone:
			v.was[c.Server] = c.Was
		case c.Kind == world.TargetChanged && c.at >= s.cloud:
			v.Target -= c.To - c.From
		case c.Kind == world.BoundsChanged && c.at >= s.bounds && !boundsUndone:
			v.Bounds, boundsUndone = autoscaler.Bounds{Min: c.From, Max: c.To}, true
		}
	}
	return v
}

// learn applies a change that the autoscaler knows of to a server of which it missed an earlier one.
func (v View) learn(c *pastChange) {
	was := v.was[c.Server]
	switch {
	// A write to the cloud's own object for the server has its own precondition, and shows the rest.
	case c.Kind == world.DeletionBegan, c.Was.CloudMarked != c.became.CloudMarked && c.Kind == world.ServerMarked:
		delete(v.was, c.Server)
	// Letting go of a victim that is lost already changes nothing.
	case c.Was.Chosen != c.became.Chosen && (c.became.Chosen || c.became.Working):
		was.Chosen = c.became.Chosen || was.CloudMarked
		v.was[c.Server] = was
	}
}

// Each visits the servers in no set order.
func (v View) Each(visit func(*world.Server, world.State)) {
	for _, s := range v.Group.Servers {
		if _, differs := v.was[s]; !differs {
			visit(s, s.State)
		}
	}
	for s, state := range v.was {
		visit(s, state)
	}
}

// TargetMeant returns the target that a change was to leave, starting from the view's.
func (j *Judge) TargetMeant(c *Change, v View) int {
	if j.writeBehind(c).relative {
		return v.Target + c.To - c.From
	}
	return c.To
}

// ExcuseIf returns an excuse if the change of target would be innocent in the world that was seen.
func (j *Judge) ExcuseIf(c *Change, innocent func(View) bool) string {
	if s, ok := j.SightBehind(c); ok && innocent(j.seen(Present(c.Group, c.From), s)) {
		return s.Excuse()
	}
	return ""
}
