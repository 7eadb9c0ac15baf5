package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// Deadline is a state that must not last. It stops while a setback hinders its task, and then goes on
// from where it was. It is violated once for each time that the state begins.
type Deadline struct {
	Check  *Check
	Group  *world.Group
	task   Task
	length time.Duration
	// state describes it, as in "web-3 has been pending".
	state func() string
	// NotBefore, if set, puts off its start.
	NotBefore func() time.Duration
	// Advice, if set, may add a sentence to its violation.
	Advice func() string

	active, missed bool
	// began is when the state did. Since is later than that by the time that faults have bought.
	began, since time.Duration
	// stoppedBy is the setback that has stopped it, since stoppedAt.
	stoppedBy *setback
	stoppedAt time.Duration
	// recovered is when the back-offs that it has allowed for are over.
	recovered time.Duration
	// lag is how late stale answers may have shown the state.
	lag   time.Duration
	timer *world.Timer
	// excusedBy names the first few things that have bought it time.
	excusedBy []string
}

// NewDeadline returns a deadline whose state does not hold yet.
func (c *Check) NewDeadline(g *world.Group, task Task, length time.Duration, state func() string) *Deadline {
	return &Deadline{Check: c, Group: g, task: task, length: length, state: state}
}

// Set says whether the state holds now.
func (d *Deadline) Set(active bool) {
	if active == d.active || d.Check.leavesToOthers(d.Group) {
		return
	}
	all, now := d.Check.deadlines, d.Check.World.Now()
	d.timer.Stop()
	if !active {
		d.Check.Judged = d.Check.Judged || d.ran() > 0 || d.ran() == 0 && d.stoppedBy == nil
		d.active = false
		all[d.Group] = slices.DeleteFunc(all[d.Group], func(other *Deadline) bool { return other == d })
		return
	}
	d.active, d.missed, d.stoppedBy = true, false, nil
	d.began, d.since, d.recovered, d.lag, d.excusedBy = now, now, now, 0, nil
	d.allowLag(d.Check.Lag())
	all[d.Group] = append(all[d.Group], d)
	d.follow()
}

// follow stops the deadline, or lets it run on, as the setbacks in force say.
func (d *Deadline) follow() {
	setbacks, now := d.Check.setbacks, d.Check.World.Now()
	if i := slices.IndexFunc(setbacks, func(s *setback) bool { return s.hinders(d) }); i >= 0 {
		if d.stoppedBy == nil {
			d.stoppedAt = now
		}
		d.stoppedBy = setbacks[i]
		return
	}
	if d.stoppedBy != nil {
		if !d.stoppedBy.slight {
			d.credit(d.stoppedBy.why)
		}
		d.since, d.stoppedBy = now-max(d.ran(), 0), nil
	}
	if !d.missed && !d.timer.Active() {
		d.wait()
	}
}

// windBack allows for a back-off that begins now, but never for more than the deadline has run.
// Back-offs that overlap count once.
func (d *Deadline) windBack(backoff time.Duration, why func() string) {
	now := d.Check.World.Now()
	if more := now + backoff - max(d.recovered, now); more > 0 {
		// Only what was given counts as given, so that a back-off that was cut short leaves the next its due.
		if given := min(more, d.ran()); given > 0 {
			d.since, d.recovered = d.start()+given, max(d.recovered, now)+given
			d.credit(why)
		}
	}
}

func (d *Deadline) allowLag(lag time.Duration) {
	if lag > d.lag {
		d.lag = lag
		d.credit(byStaleReads)
	}
}

func (d *Deadline) credit(why func() string) {
	const most = 3
	if len(d.excusedBy) < most && !slices.Contains(d.excusedBy, why()) {
		d.excusedBy = append(d.excusedBy, why())
	}
}

func (d *Deadline) start() time.Duration { return d.notBefore(d.since) }

func (d *Deadline) notBefore(t time.Duration) time.Duration {
	if d.NotBefore != nil {
		return max(t, d.NotBefore())
	}
	return t
}

// ran is how much of the deadline is used up. It is negative before its start.
func (d *Deadline) ran() time.Duration {
	if d.stoppedBy != nil {
		return d.stoppedAt - d.start()
	}
	return d.Check.World.Now() - d.start()
}

// wait ends a nanosecond late, so that what happens right on the deadline is in time.
func (d *Deadline) wait() {
	d.timer = d.Check.World.After(d.length+d.lag+1-d.ran(), func() {
		switch {
		case d.stoppedBy != nil:
		case d.ran() <= d.length+d.lag:
			d.wait()
		default:
			d.missed = true
			message := d.state() + " for " + prose.Rounded(d.waited()) + d.allowance() + d.advice()
			d.Check.Report(Violation{Group: d.Group, Message: message, Overdue: true, Since: d.began})
		}
	})
}

func (d *Deadline) advice() string {
	if d.Advice == nil || d.Advice() == "" {
		return ""
	}
	return ". " + d.Advice()
}

func (d *Deadline) waited() time.Duration { return max(d.Check.World.Now()-d.notBefore(d.began), 0) }

// allowance tells of the part of the wait that did not count.
func (d *Deadline) allowance() string {
	excused := d.waited() - min(max(d.ran(), 0), d.length)
	if excused < time.Second {
		return ""
	}
	return ", of which " + prose.Rounded(
		excused,
	) + " is excused by " + cmp.Or(
		strings.Join(d.excusedBy, " and "),
		"delays",
	)
}

// openDeadline describes one of the check's deadlines that has begun and not ended, if there is one.
func (c *Check) openDeadline() string {
	for _, g := range c.World.Groups {
		for _, d := range c.deadlines[g] {
			switch {
			case d.Check != c || d.missed || d.start() > c.World.Now():
			case d.stoppedBy != nil && !d.stoppedBy.slight:
				return d.state() + " for " + prose.Rounded(d.waited()) + ", with the deadline stopped by " + d.stoppedBy.why()
			default:
				return fmt.Sprintf(
					"%s for %s%s; the limit is %s",
					d.state(),
					prose.Rounded(d.waited()),
					d.allowance(),
					prose.Rounded(d.length),
				)
			}
		}
	}
	return ""
}

// Deadlines counts those that can still be missed: the ones that run, and the ones that a setback has stopped.
func (j *Judge) Deadlines() (running, stopped int) {
	for _, deadlines := range j.deadlines {
		for _, d := range deadlines {
			switch {
			case d.missed:
			case d.stoppedBy != nil:
				stopped++
			default:
				running++
			}
		}
	}
	return running, stopped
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

// Restart starts the deadline of s again, if it has one.
func (all *ServerDeadlines) Restart(s *world.Server) {
	if d := all.of[s]; d != nil && d.active {
		d.Set(false)
		d.Set(true)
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
