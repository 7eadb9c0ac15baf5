package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// Deadline is a state that must not last. It stops while a fault targets its group, and starts
// afresh when that ends. It is violated once for each time that the state begins.
type Deadline struct {
	Check  *Check
	Group  *world.Group
	length time.Duration
	// state describes it, as in "web-3 has been pending".
	state func() string
	// NotBefore, if set, puts off its start.
	NotBefore func() time.Duration

	active, missed bool
	since          time.Duration
	timer          *world.Timer
}

// NewDeadline returns a deadline whose state does not hold yet.
func (c *Check) NewDeadline(g *world.Group, length time.Duration, state func() string) *Deadline {
	return &Deadline{Check: c, Group: g, length: length, state: state}
}

// Set says whether the state holds now.
func (d *Deadline) Set(active bool) {
	if active == d.active {
		return
	}
	d.active, d.missed = active, false
	all := d.Check.deadlines
	if active {
		all[d.Group] = append(all[d.Group], d)
	} else {
		d.Check.Judged = d.Check.Judged || d.start() <= d.Check.World.Now() && !d.Group.Disturbed
		all[d.Group] = slices.DeleteFunc(all[d.Group], func(other *Deadline) bool { return other == d })
	}
	d.restart()
}

func (d *Deadline) restart() {
	d.since = d.Check.World.Now()
	d.timer.Stop()
	if d.active && !d.missed && !d.Group.Disturbed {
		d.wait()
	}
}

func (d *Deadline) start() time.Duration {
	if d.NotBefore != nil {
		return max(d.since, d.NotBefore())
	}
	return d.since
}

// wait ends a nanosecond late, so that what happens right on the deadline is in time.
func (d *Deadline) wait() {
	w := d.Check.World
	d.timer = w.After(d.start()+d.length+1-w.Now(), func() {
		if d.start()+d.length >= w.Now() {
			d.wait()
			return
		}
		d.missed = true
		d.Check.Violate(d.Group, "", "%s for %s", d.state(), prose.Rounded(d.length))
	})
}

func (j *Judge) restartDeadlines(g *world.Group) {
	for _, d := range j.deadlines[g] {
		d.restart()
	}
}

// openDeadline describes one of the check's deadlines that has begun and not ended, if there is one.
func (c *Check) openDeadline() string {
	for _, g := range c.World.Groups {
		for _, d := range c.deadlines[g] {
			switch ran := c.World.Now() - d.start(); {
			case d.Check != c || d.missed || ran < 0:
			case g.Disturbed:
				return d.state() + ", with the deadline stopped by a fault"
			default:
				return fmt.Sprintf("%s for %s of the %s allowed", d.state(), prose.Rounded(ran), prose.Rounded(d.length))
			}
		}
	}
	return ""
}

// ServerDeadlines keeps a deadline for each server that is in some state.
type ServerDeadlines struct {
	order []*world.Server
	of    map[*world.Server]*Deadline
}

// Watch gives s a deadline, unless it has one.
func (all *ServerDeadlines) Watch(s *world.Server, create func() *Deadline) {
	if all.of == nil {
		all.of = map[*world.Server]*Deadline{}
	}
	if all.of[s] == nil {
		all.order, all.of[s] = append(all.order, s), create()
	}
}

// Settle sets each deadline by judge, and forgets the servers that no longer need watching.
func (all *ServerDeadlines) Settle(judge func(*world.Server) (watched, active bool)) {
	all.order = slices.DeleteFunc(all.order, func(s *world.Server) bool {
		watched, active := judge(s)
		all.of[s].Set(watched && active)
		if !watched {
			delete(all.of, s)
		}
		return !watched
	})
}
