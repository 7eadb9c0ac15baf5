package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// history holds what the world was, so that a view can leave out what the autoscaler missed.
type history struct {
	// changes holds those of each group and of its servers, for as long as keep.
	keep    time.Duration
	changes map[*world.Group][]pastChange
	specs   map[*world.Server]timeline[world.NodeSpec]
	claims  map[*world.NodeClaim]timeline[world.NodeClaimState]
	// removed holds each pool's claims that have lately gone.
	removed map[*world.Group][]*world.NodeClaim
}

type pastChange struct {
	at       time.Duration
	kind     world.Kind
	server   *world.Server
	from, to int
	// was and became are the server's state.
	was, became         world.State
	own, byStep, shrink bool
}

// timeline holds the values of something, each with when it came about.
type timeline[T any] []pastValue[T]

type pastValue[T any] struct {
	at    time.Duration
	value T
}

func (t timeline[T]) with(at time.Duration, value T) timeline[T] {
	for len(t) > 1 && t[1].at < at-remembered {
		t = t[1:]
	}
	return append(t, pastValue[T]{at, value})
}

// asSeen returns the latest value that was not missed, or else the first.
func (t timeline[T]) asSeen(missed func(at time.Duration) bool) T {
	i := len(t) - 1
	for i > 0 && missed(t[i].at) {
		i--
	}
	return t[i].value
}

func newHistory(sc *scenarios.Scenario) history {
	h := history{
		keep: time.Hour, changes: map[*world.Group][]pastChange{}, specs: map[*world.Server]timeline[world.NodeSpec]{},
		claims: map[*world.NodeClaim]timeline[world.NodeClaimState]{}, removed: map[*world.Group][]*world.NodeClaim{},
	}
	for _, step := range sc.Timeline {
		if step.StaleReads != nil {
			h.keep = max(h.keep, time.Hour+step.StaleReads.Lag)
		}
	}
	return h
}

// historyTime is the present, but what is there at the start was always there.
func (j *Judge) historyTime() time.Duration {
	if !j.World.Started() {
		return -world.Never / 2
	}
	return j.World.Now()
}

func (j *Judge) recordObject(c *Change) {
	h, now := &j.history, j.historyTime()
	if specs := h.specs[c.Server]; c.Server != nil && c.Node != nil &&
		(specs == nil || !specs[len(specs)-1].value.Equal(c.Node.NodeSpec)) {
		h.specs[c.Server] = specs.with(now, c.Node.NodeSpec)
	}
	if c.NodeClaim != nil {
		h.recordClaim(c.NodeClaim, now)
	}
}

func (j *Judge) recordChange(c *Change) {
	h, g, now := &j.history, c.Group, j.historyTime()
	past := pastChange{
		at: now, kind: c.Kind, server: c.Server, from: c.From, to: c.To, was: c.Was,
		own: c.ByAutoscaler(), byStep: c.ByStep(), shrink: c.Removal.Shrink,
	}
	switch c.Kind {
	case world.GroupCreated, world.TargetChanged, world.BoundsChanged, world.PauseChanged:
	default:
		if c.Server == nil || c.Was == c.Server.State {
			return
		}
		past.became = c.Server.State
	}
	h.changes[g] = append(h.since(g, now-h.keep), past)
}

func (h *history) recordClaim(c *world.NodeClaim, now time.Duration) {
	if !c.Removed {
		h.claims[c] = h.claims[c].with(now, c.NodeClaimState)
		return
	}
	h.claims[c] = h.claims[c].with(now, world.NodeClaimState{})
	h.removed[c.Group] = append(slices.DeleteFunc(h.removed[c.Group], func(old *world.NodeClaim) bool {
		forgotten := h.claims[old][len(h.claims[old])-1].at < now-h.keep
		if forgotten {
			delete(h.claims, old)
		}
		return forgotten
	}), c)
}

func (h *history) since(g *world.Group, at time.Duration) []pastChange {
	first, _ := slices.BinarySearchFunc(h.changes[g], at, func(c pastChange, at time.Duration) int {
		return cmp.Compare(c.at, at)
	})
	return h.changes[g][first:]
}
