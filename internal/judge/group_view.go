package judge

import (
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
)

// GroupView is a group as it is, or as the autoscaler saw it.
type GroupView struct {
	Group  *world.Group
	Target int
	// Bounds are those that the cloud stores.
	Bounds autoscaler.Bounds
	Paused bool
	// was holds the servers whose state differs from the present.
	was map[*world.Server]world.State
	// firstMissed is when the first change came that the view lacks, or Never.
	firstMissed time.Duration
}

// Present returns the group as it is, at some target.
func Present(g *world.Group, target int) *GroupView {
	return &GroupView{
		Group:       g,
		Target:      target,
		Bounds:      autoscaler.Bounds{Min: g.Min, Max: g.Max},
		Paused:      g.Paused,
		firstMissed: world.Never,
	}
}

// seen returns a group that is now at some target, without the changes that a sight missed.
func (j *Judge) seen(g *world.Group, target int, s sight) *GroupView {
	v := Present(g, target)
	v.was = map[*world.Server]world.State{}
	boundsUndone := false
	for _, c := range j.history.since(g, min(s.cloud, s.bounds, s.servers)) {
		_, undone := v.was[c.server]
		switch {
		case !s.missed(&c, g):
			// The start and the end of a call are its own doing too.
			if undone && (c.own || c.kind == world.ServerMarked || c.shrink) {
				v.learn(&c)
			}
			continue
		case c.server != nil && !undone:
			v.was[c.server] = c.was
		case c.kind == world.TargetChanged:
			v.Target -= c.to - c.from
		case c.kind == world.GroupCreated:
			v.Target -= g.Spec.Size
		case c.kind == world.PauseChanged:
			v.Paused = !v.Paused
		case c.kind == world.BoundsChanged && !boundsUndone:
			v.Bounds, boundsUndone = autoscaler.Bounds{Min: c.from, Max: c.to}, true
		}
		v.firstMissed = min(v.firstMissed, c.at)
	}
	return v
}

// learn applies a change that the autoscaler knows of to a server of which it missed an earlier one.
func (v *GroupView) learn(c *pastChange) {
	was := v.was[c.server]
	switch {
	// A write to the cloud's own object for the server has its own precondition, and shows the rest.
	case c.kind == world.DeletionBegan, c.was.CloudMarked != c.became.CloudMarked && c.kind == world.ServerMarked:
		delete(v.was, c.server)
	// Letting go of a victim that is lost already changes nothing.
	case c.was.Chosen != c.became.Chosen && (c.became.Chosen || c.became.Working):
		was.Chosen = c.became.Chosen || was.CloudMarked
		v.was[c.server] = was
	}
}

// Servers visits the group's servers in no set order.
func (v *GroupView) Servers(yield func(*world.Server, world.State) bool) {
	for _, s := range v.Group.Servers {
		if _, differs := v.was[s]; !differs && !yield(s, s.State) {
			return
		}
	}
	for s, state := range v.was {
		if !yield(s, state) {
			return
		}
	}
}

// Count counts the servers that are in some state.
func (v *GroupView) Count(in func(*world.Server, world.State) bool) (n int) {
	for s, state := range v.Servers {
		if in(s, state) {
			n++
		}
	}
	return n
}
