package judge

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// FreshSight is the age up to which a client may act on a read.
const FreshSight = time.Minute

// write is a request to the cloud, and what had been read when it arrived. Its effects can come later.
type write struct {
	request *world.Request
	reads   map[*world.Group]reads
	lag     time.Duration
	// relative is set if it gave a difference, and not a size.
	relative bool
}

// reads holds the latest answer that showed a group, and the latest that had its bounds.
type reads struct{ group, bounds world.Sight }

func (j *Judge) noteWrite(c *Change) {
	switch r := c.Request; {
	case c.Kind == world.Requested && r.Op.Write && r.Op.Cloud:
		for len(j.writes) > 0 && j.writes[0].request.Sent < r.Sent-j.history.keep {
			j.writes = j.writes[1:]
		}
		w := &write{request: r, reads: map[*world.Group]reads{}, lag: j.Lag()}
		for _, g := range r.Groups {
			w.reads[g] = reads{g.Seen, g.SeenBounds}
		}
		j.writes = append(j.writes, w)
	case c.Kind == world.TargetAsked:
		j.writeBehind(c).relative = c.Relative
	}
}

// writeBehind returns the write that led to a change. If none is known, it has read nothing.
func (j *Judge) writeBehind(c *Change) *write {
	for _, w := range slices.Backward(j.writes) {
		if w.request == c.Cause.Request {
			return w
		}
	}
	return &write{}
}

// Sight is what the autoscaler knew of a group when it sent a request.
type Sight struct {
	// The cloud's facts are as of cloud, but its bounds as of bounds, and its nodes and pods as of Cluster.
	cloud, bounds, Cluster time.Duration
	sent                   time.Duration
	// Stale is set if stale answers may have misled it.
	Stale bool
	// guarded is set if the write can carry a precondition. That covers the group's own object, and
	// not its servers, nodes or pods.
	guarded bool
}

// SightBehind returns the sight behind a change, if that can excuse anything.
func (j *Judge) SightBehind(c *Change) (Sight, bool) {
	w := j.writeBehind(c)
	read := w.reads[c.Group]
	if !read.group.Ever {
		return Sight{}, false
	}
	s := Sight{
		cloud:   world.Never,
		bounds:  world.Never,
		sent:    w.request.Sent,
		Stale:   w.lag > 0,
		guarded: w.request.Precondition,
	}
	if s.guarded {
		s.Cluster = s.sent - max(w.lag, FreshSight)
		return s, true
	}
	reliable := func(seen world.Sight) bool {
		return seen.Ever && (seen.Stale && s.Stale || s.sent-seen.Of <= FreshSight)
	}
	if reliable(read.group) {
		s.cloud = read.group.Of
	}
	if reliable(read.bounds) {
		s.bounds = read.bounds.Of
	}
	s.Cluster = min(s.cloud, s.sent-w.lag)
	return s, s.Stale || reliable(read.group)
}

// Excuse says why what it missed is not its fault.
func (s Sight) Excuse() string {
	if s.Stale {
		return "it acted on a stale answer, and no precondition of this write covers that"
	}
	return "a step made a change after its latest read, and no precondition of this write covers that"
}

// missed reports whether a change can have escaped it for a reason that excuses.
func (s Sight) missed(c *pastChange) bool {
	switch {
	case s.guarded:
		// Its own writes tell it what stale reads hide, and a change of size would have failed this one.
		return c.ByStep() && !c.Removal.Shrink
	case c.ByAutoscaler() && c.at >= s.sent:
		return false
	}
	return s.Stale || c.ByStep()
}
