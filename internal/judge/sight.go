package judge

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// write is a request to the cloud, and what had been read when it arrived. Its effects can come later.
type write struct {
	request *world.Request
	reads   map[*world.Group]world.Sights
	// relative is set if it gave a difference, and not a size.
	relative bool
}

func (j *Judge) noteWrite(c *Change) {
	switch r := c.Request; {
	case c.Kind == world.Requested && r.Op.Write && r.Op.Cloud:
		for len(j.writes) > 0 && j.writes[0].request.Sent < r.Sent-j.history.keep {
			j.writes = j.writes[1:]
		}
		w := &write{request: r, reads: map[*world.Group]world.Sights{}}
		for _, g := range r.Groups {
			w.reads[g] = g.SeenBy(j.Program())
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

// sight is what the autoscaler knew of a group when it acted.
type sight struct {
	// It may lack the changes of the target from cloud on, of the bounds from bounds, and of the servers from servers.
	cloud, bounds, servers time.Duration
	acted                  time.Duration
	// Stale answers of the cloud can hide its own changes from it, and those about Nodes can for the servers.
	staleCloud, staleServers bool
	// ofWrite is set if it rests on the read before a write, which leaves time only for a step's change. Guarded is
	// set if that write can carry a precondition, which covers the group's own object and not its servers.
	ofWrite, guarded bool
}

// sightBehind returns the sight behind a write's change.
func (j *Judge) sightBehind(c *Change) sight {
	w := j.writeBehind(c)
	s := sight{cloud: world.Never, bounds: world.Never, servers: world.Never, ofWrite: true}
	read := w.reads[c.Group]
	if !read.Group.Ever {
		return s
	}
	s.acted, s.guarded = w.request.Sent, w.request.Precondition
	cloudLag, _ := j.shown.behind(Cloud, nil, s.acted)
	nodeLag, _ := j.shown.behind(Nodes, nil, s.acted)
	lag := max(cloudLag, nodeLag)
	s.staleCloud, s.staleServers = cloudLag > 0, lag > 0
	if s.guarded {
		s.servers = s.acted - max(lag, FreshSight)
		return s
	}
	reliable := func(seen world.Sight) bool {
		return seen.Ever && (seen.Stale && s.staleCloud || s.acted-seen.Of <= FreshSight)
	}
	if reliable(read.Group) {
		s.cloud = read.Group.Of
	}
	if reliable(read.Bounds) {
		s.bounds = read.Bounds.Of
	}
	if reliable(read.Group) || s.staleServers {
		s.servers = min(s.cloud, s.acted-lag)
	}
	return s
}

// missed reports whether a change can have escaped it for a reason that excuses.
func (s sight) missed(c *pastChange, g *world.Group) bool {
	from, stale := s.cloud, s.staleCloud
	if c.server != nil {
		from, stale = s.servers, s.staleServers
	} else if c.kind == world.BoundsChanged {
		from = s.bounds
	}
	switch {
	case c.at < from:
		return false
	case g.Pool != nil && !s.ofWrite:
		// Many controllers tend a pool, and each hears of the others' doings as of anyone's.
		return true
	case s.guarded:
		// Its own writes tell it what stale reads hide, and a change of size would have failed this one.
		return c.byStep && !c.shrink
	case c.own:
		return stale && c.at < s.acted
	}
	return stale || c.byStep || !s.ofWrite
}

// excuse says why what it missed is not its fault.
func (s sight) excuse() string { return excuseOf(s.staleServers) }

func excuseOf(misled bool) string {
	if misled {
		return "a fault had shown it the past, and no precondition covers that"
	}
	return "the change came too late for it to see, and no precondition covers that"
}
