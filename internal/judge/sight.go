package judge

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// freshSight is the age up to which a client may act on a read.
const freshSight = time.Minute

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

func (j *Judge) noteWrite(c *world.Change) {
	switch r := c.Request; {
	case c.Kind == world.Requested && r.Op.Write && r.Op.Cloud:
		for len(j.writes) > 0 && j.writes[0].request.Sent < r.Sent-j.history.keep {
			j.writes = j.writes[1:]
		}
		w := &write{request: r, reads: map[*world.Group]reads{}, lag: j.setup.Lag()}
		for _, g := range r.Groups {
			w.reads[g] = reads{g.Seen, g.SeenBounds}
		}
		j.writes = append(j.writes, w)
	case c.Kind == world.TargetAsked:
		j.writeBehind(c).relative = c.Relative
	}
}

// writeBehind returns the write that led to a change. If none is known, it has read nothing.
func (j *Judge) writeBehind(c *world.Change) *write {
	for _, w := range slices.Backward(j.writes) {
		if w.request == c.Cause.Request {
			return w
		}
	}
	return &write{}
}

// sight is what the autoscaler knew of a group when it sent a request.
type sight struct {
	// The cloud's facts are as of cloud, but its bounds as of bounds, and its nodes and pods as of cluster.
	cloud, bounds, cluster time.Duration
	sent                   time.Duration
	stale                  bool
	// guarded is set if the write can carry a precondition. That covers the group's own object, and
	// not its servers, nodes or pods.
	guarded bool
}

// sightBehind returns the sight behind a change, if that can excuse anything.
func (j *Judge) sightBehind(c *world.Change) (sight, bool) {
	w := j.writeBehind(c)
	read := w.reads[c.Group]
	if !read.group.Ever {
		return sight{}, false
	}
	s := sight{cloud: world.Never, bounds: world.Never, sent: w.request.Sent, stale: w.lag > 0, guarded: w.request.Precondition}
	if s.guarded {
		s.cluster = s.sent - max(w.lag, freshSight)
		return s, true
	}
	reliable := func(seen world.Sight) bool {
		return seen.Ever && (seen.Stale && s.stale || s.sent-seen.Of <= freshSight)
	}
	if reliable(read.group) {
		s.cloud = read.group.Of
	}
	if reliable(read.bounds) {
		s.bounds = read.bounds.Of
	}
	s.cluster = min(s.cloud, s.sent-w.lag)
	return s, s.stale || reliable(read.group)
}

func (s sight) excuse() string {
	if s.stale {
		return "it acted on a stale answer, and no precondition of this write covers that"
	}
	return "a step made a change after its latest read, and no precondition of this write covers that"
}

// missed reports whether a change can have escaped it for a reason that excuses.
func (s sight) missed(c *pastChange) bool {
	switch {
	case s.guarded:
		// Its own writes tell it what stale reads hide, and a change of size would have failed this one.
		return byStep(&c.Change) && !c.Removal.Shrink
	case byAutoscaler(&c.Change) && c.at >= s.sent:
		return false
	}
	return s.stale || byStep(&c.Change)
}
