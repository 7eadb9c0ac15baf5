package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// deadline is a state that must not last. It stops while a fault targets its group, and starts
// afresh when that ends. It is violated once for each time that the state begins.
type deadline struct {
	check  *check
	group  *world.Group
	length time.Duration
	// state describes it, as in "web-3 has been pending".
	state func() string
	// notBefore, if set, puts off its start.
	notBefore func() time.Duration

	active, missed bool
	since          time.Duration
	timer          *world.Timer
}

func (c *check) newDeadline(g *world.Group, length time.Duration, state func() string) *deadline {
	return &deadline{check: c, group: g, length: length, state: state}
}

// set says whether the state holds now.
func (d *deadline) set(active bool) {
	if active == d.active {
		return
	}
	d.active, d.missed = active, false
	all := d.check.deadlines
	if active {
		all[d.group] = append(all[d.group], d)
	} else {
		d.check.judged = d.check.judged || d.start() <= d.check.world.Now() && !d.group.Disturbed
		all[d.group] = slices.DeleteFunc(all[d.group], func(other *deadline) bool { return other == d })
	}
	d.restart()
}

func (d *deadline) restart() {
	d.since = d.check.world.Now()
	d.timer.Stop()
	if d.active && !d.missed && !d.group.Disturbed {
		d.wait()
	}
}

func (d *deadline) start() time.Duration {
	if d.notBefore != nil {
		return max(d.since, d.notBefore())
	}
	return d.since
}

// wait ends a nanosecond late, so that what happens right on the deadline is in time.
func (d *deadline) wait() {
	w := d.check.world
	d.timer = w.After(d.start()+d.length+1-w.Now(), func() {
		if d.start()+d.length >= w.Now() {
			d.wait()
			return
		}
		d.missed = true
		d.check.violate(d.group, "", "%s for %s", d.state(), span(d.length))
	})
}

func (j *Judge) restartDeadlines(g *world.Group) {
	for _, d := range j.deadlines[g] {
		d.restart()
	}
}

// openDeadline describes one of the check's deadlines that has begun and not ended, if there is one.
func (c *check) openDeadline() string {
	for _, g := range c.world.Groups {
		for _, d := range c.deadlines[g] {
			switch ran := c.world.Now() - d.start(); {
			case d.check != c || d.missed || ran < 0:
			case g.Disturbed:
				return d.state() + ", with the deadline stopped by a fault"
			default:
				return fmt.Sprintf("%s for %s of the %s allowed", d.state(), span(ran), span(d.length))
			}
		}
	}
	return ""
}

// serverDeadlines keeps a deadline for each server that is in some state.
type serverDeadlines struct {
	order []*world.Server
	of    map[*world.Server]*deadline
}

// watch gives s a deadline, unless it has one.
func (all *serverDeadlines) watch(s *world.Server, create func() *deadline) {
	if all.of == nil {
		all.of = map[*world.Server]*deadline{}
	}
	if all.of[s] == nil {
		all.order, all.of[s] = append(all.order, s), create()
	}
}

// settle sets each deadline by judge, and forgets the servers that no longer need watching.
func (all *serverDeadlines) settle(judge func(*world.Server) (watched, active bool)) {
	all.order = slices.DeleteFunc(all.order, func(s *world.Server) bool {
		watched, active := judge(s)
		all.of[s].set(watched && active)
		if !watched {
			delete(all.of, s)
		}
		return !watched
	})
}

func span(d time.Duration) string { return prose.Duration(d.Round(time.Second)) }
