package judge

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/contract"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Some races no client can win. A violation is excused if it would not be one in the world that the
// autoscaler last saw, a step made the difference, that sight was fresh or falsified, and the API
// offers no precondition.

// freshSight is the age up to which a client may act on a read.
const freshSight = time.Minute

// history holds the recent changes that a view may have to undo.
type history struct {
	// keep is how long they are kept. all is set if stale reads can hide anyone's change.
	keep    time.Duration
	all     bool
	changes []pastChange
}

type pastChange struct {
	at time.Duration
	world.Change
}

func newHistory(sc *scenarios.Scenario) history {
	h := history{keep: time.Hour}
	for _, step := range sc.Timeline {
		if step.StaleReads != nil {
			h.all, h.keep = true, max(h.keep, time.Hour+step.StaleReads.Lag)
		}
	}
	return h
}

func (h *history) record(c *world.Change, now time.Duration) {
	matters := c.Kind == world.TargetChanged || c.Kind == world.BoundsChanged || c.Server != nil && c.Was != c.Server.State
	if !matters || !h.all && !byStep(c) {
		return
	}
	for len(h.changes) > 0 && h.changes[0].at < now-h.keep {
		h.changes = h.changes[1:]
	}
	h.changes = append(h.changes, pastChange{now, *c})
}

// byStep leaves out a launch that lands, which is the cloud's own progress whoever asked for it.
func byStep(c *world.Change) bool {
	return c.Cause.Actor == world.Scenario && c.Kind != world.ServerLaunched
}

// sight is what the autoscaler knew of a group when it sent a request.
type sight struct {
	// The cloud's facts are as of cloud, but its bounds as of bounds, and its nodes and pods as of cluster.
	cloud, bounds, cluster time.Duration
	stale                  bool
	// guarded is set if the write can carry a precondition. That covers the group's own object, and
	// not its servers, nodes or pods.
	guarded bool
}

// sightBehind returns the sight behind a request, if that can excuse anything.
func (j *Judge) sightBehind(r *world.Request, g *world.Group) (sight, bool) {
	if r == nil || !g.Seen.Ever {
		return sight{}, false
	}
	lag := j.setup.Lag()
	if r.Precondition {
		return sight{cloud: world.Never, bounds: world.Never, cluster: r.Sent - max(lag, freshSight), stale: lag > 0, guarded: true}, true
	}
	s := sight{cloud: g.Seen.Of, bounds: g.Seen.Of, cluster: min(g.Seen.Of, r.Sent-lag), stale: g.Seen.Stale || lag > 0}
	reliable := func(seen world.Sight) bool { return seen.Ever && (seen.Stale || r.Sent-seen.Of <= freshSight) }
	if !reliable(g.Seen) {
		s.cloud, s.bounds, s.cluster = world.Never, world.Never, r.Sent-lag
		return s, lag > 0
	}
	if reliable(g.SeenBounds) {
		s.bounds = min(s.bounds, g.SeenBounds.Of)
	}
	return s, true
}

func (s sight) excuse() string {
	if s.stale {
		return "it acted on a stale answer, and no precondition of this write covers that"
	}
	return "a step made a change after its latest read, and no precondition of this write covers that"
}

// view is a group as it is, or as the autoscaler saw it.
type view struct {
	group  *world.Group
	target int
	bounds contract.Bounds
	// was holds the servers whose state differs from the present.
	was map[*world.Server]world.State
}

func present(g *world.Group, target int) view {
	return view{group: g, target: target, bounds: contract.Bounds{Min: g.Min, Max: g.Max}}
}

// seen returns v without the changes that the sight missed because of a step.
func (j *Judge) seen(v view, s sight) view {
	v.was = map[*world.Server]world.State{}
	for _, c := range slices.Backward(j.history.changes) {
		if c.at < min(s.bounds, s.cluster) {
			break
		}
		// Where writes have preconditions, its own marks tell it what stale reads hide.
		if c.Group != v.group || !byStep(&c.Change) && (!s.stale || s.guarded) {
			continue
		}
		switch {
		case c.Server != nil && c.at >= min(s.cloud, s.cluster):
			v.was[c.Server] = c.Was
		case c.Kind == world.TargetChanged && c.at >= s.cloud:
			v.target -= c.To - c.From
		case c.Kind == world.BoundsChanged && c.at >= s.bounds:
			v.bounds = contract.Bounds{Min: c.From, Max: c.To}
		}
	}
	return v
}

// each visits the servers in no set order.
func (v view) each(visit func(*world.Server, world.State)) {
	for _, s := range v.group.Servers {
		if _, differs := v.was[s]; !differs {
			visit(s, s.State)
		}
	}
	for s, state := range v.was {
		visit(s, state)
	}
}

// excuseIf returns an excuse if the change of target would be innocent in the world that was seen.
func (j *Judge) excuseIf(c *world.Change, innocent func(view) bool) string {
	if s, ok := j.sightBehind(c.Cause.Request, c.Group); ok && innocent(j.seen(present(c.Group, c.From), s)) {
		return s.excuse()
	}
	return ""
}
