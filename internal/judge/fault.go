package judge

import (
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

const (
	// noticeable is the shortest delay or lag that can change what an autoscaler decides.
	noticeable = 10 * time.Second
	// shortestTimeout is how long a client must have waited for its giving up to count as a failure.
	shortestTimeout = time.Second
	// exitGrace is how long after a faulted request an exit can be put down to it.
	exitGrace = time.Minute
)

// faults follows what each fault in force is costing the autoscaler.
type faults struct {
	// lasting holds the setbacks that end with their fault, and awaited those that end with an answer.
	lasting map[*world.Fault]*setback
	awaited map[*world.Request]*setback
	// hit holds the requests that faults have lately hit, in the autoscaler's present life.
	hit    []*world.Request
	gaveUp map[*world.Request]bool
	// restarted is when a step last killed it.
	restarted time.Duration
	// lacking holds what its roles have refused it, and for each whether it has written anything since.
	lacking map[manifest.Permission]bool
}

func newFaults() faults {
	return faults{
		lasting: map[*world.Fault]*setback{}, awaited: map[*world.Request]*setback{}, gaveUp: map[*world.Request]bool{},
		lacking: map[manifest.Permission]bool{},
	}
}

// noteFault turns what a fault does into setbacks.
func (j *Judge) noteFault(c *Change) {
	switch c.Kind {
	case world.FaultBegan:
		j.faultBegan(c)
	case world.FaultFired:
		j.faultFired(c)
	case world.FaultEnded:
		j.faultEnded(c.Fault)
	case world.Answered:
		j.answered(c)
	case world.Abandoned:
		j.abandoned(c.Request)
	case world.Exited:
		j.exited(c)
	case world.Crashed:
		j.crashed(c)
	}
}

func (j *Judge) beginLasting(c *Change, tasks Task, l loss) {
	c.Upsets = c.Fault.Reaches
	if s := j.faults.lasting[c.Fault]; s != nil {
		s.loss = l
		return
	}
	s := &setback{tasks: tasks, reaches: c.Fault.Reaches, loss: l, why: c.Fault.String}
	j.faults.lasting[c.Fault] = s
	j.begin(s)
}

// faultBegan takes the faults that would defeat any try, so that it does not matter whether one is made.
func (j *Judge) faultBegan(c *Change) {
	switch f := c.Fault; f.Kind {
	case world.Restart:
		j.faults.hit, j.faults.restarted = nil, j.World.Now()
		j.beginLasting(c, anyTask, lostMemory)
	case world.Rollout:
		j.beginLasting(c, anyTask&^Look, lostWrite)
	case world.ZoneOutage, world.ZoneSplit:
		j.beginLasting(c, anyTask, lostServer)
	case world.Stockout, world.NeverJoin, world.NeverReady:
		if f.Allow == 0 && f.Count == 0 {
			j.beginLasting(c, Grow, lostTime)
		}
	}
}

func (j *Judge) faultFired(c *Change) {
	switch f := c.Fault; f.Kind {
	case world.Stockout, world.NeverJoin, world.NeverReady:
		j.beginLasting(c, Grow, lostServer)
	case world.Hold:
		j.beginLasting(c, anyTask&^Look, lostWrite)
	case world.SlowJoin:
		late := &setback{tasks: Grow | Remove, reaches: f.Reaches, why: f.String, slight: f.Delay < noticeable}
		if j.outlastsPatience(f) {
			late.loss = lostServer
		}
		c.Upsets = late.upsets()
		j.stopFor(late, f.Delay)
	case world.StaleReads:
		j.eachDeadline(func(d *Deadline) { d.allowLag(f.Delay) })
	}
}

// outlastsPatience reports whether the autoscaler would give up on a server that joins so late.
func (j *Judge) outlastsPatience(f *world.Fault) bool {
	return slices.ContainsFunc(j.World.Groups, func(g *world.Group) bool {
		return f.Reaches(g) && g.Spec.BootTime+f.Delay >= j.Policy(g).JoinTimeout
	})
}

func (j *Judge) stopFor(s *setback, length time.Duration) {
	j.begin(s)
	j.World.After(length, func() { j.end(s) })
}

// faultEnded also ends the excuse of a request that still hangs, for which a client needs a timeout.
func (j *Judge) faultEnded(f *world.Fault) {
	j.end(j.faults.lasting[f])
	delete(j.faults.lasting, f)
	for _, s := range slices.Clone(j.setbacks) {
		for r, awaited := range j.faults.awaited {
			if awaited == s && r.Hung && r.Fault == f {
				delete(j.faults.awaited, r)
				j.end(s)
			}
		}
	}
}

// failureOf is what a request costs if it fails.
func failureOf(r *world.Request) loss {
	switch {
	case r.Advisory:
		return lostTime
	case r.Op.Write && !r.Incidental:
		return lostWrite
	case r.Op.Cloud && r.Fault.HitsEveryWrite:
		// A resize that begins with a read fails there, and is backed off all the same.
		return lostWrite
	}
	return lostRead
}

func (j *Judge) answered(c *Change) {
	r := c.Request
	if r.Op.Write && !r.Incidental {
		// It must wait out the lag to see what its write has done.
		j.eachDeadline(func(d *Deadline) { d.windBack(j.Lag(), byStaleReads) })
		for lacks := range j.faults.lacking {
			j.faults.lacking[lacks] = true
		}
	}
	if r.Fault == nil || j.doesWithout(r) {
		return
	}
	if j.mayDoWithout(r) {
		j.faults.lacking[*r.Lacks] = false
	}
	j.rememberHit(r)
	if r.Client.Standby() {
		return // Its leader is none the worse.
	}
	// The other groups of a shared call suffer too, through no fault of the autoscaler's.
	reaches := func(g *world.Group) bool { return r.Fault.Reaches(g) || slices.Contains(r.Groups, g) }
	s := &setback{tasks: anyTask, reaches: reaches, why: r.Fault.String, aside: !j.topicOf(r.Op).decisive()}
	if r.FailedByFault {
		s.loss = failureOf(r)
	}
	if r.FailedByFault && r.Op.Cloud && !r.Op.Write && len(r.Groups) > 0 {
		j.allowForUnknownSizes(r.Groups, s.why)
	}
	s.slight = s.loss == lostTime && !r.Hung && r.Delay < noticeable
	c.Upsets = s.upsets()
	if !r.Hung && r.Delay == 0 {
		j.forgive(s)
		return
	}
	j.faults.awaited[r] = s
	j.begin(s)
	if !r.Hung {
		j.World.After(r.Delay, func() {
			delete(j.faults.awaited, r)
			j.end(s)
		})
	}
}

// mayDoWithout reports whether a request was forbidden, and is one that an autoscaler might not need. It always
// needs its writes, and its reads of what decides a size, but can list in place of watching.
func (j *Judge) mayDoWithout(r *world.Request) bool {
	return r.Lacks != nil && !r.Op.Write && (!j.topicOf(r.Op).decisive() || r.Lacks.Verb == "watch")
}

// doesWithout reports whether the autoscaler has also shown that it works all the same. A lack lasts for the whole
// run, so one that is no hindrance would excuse everything.
func (j *Judge) doesWithout(r *world.Request) bool {
	return j.mayDoWithout(r) && j.faults.lacking[*r.Lacks]
}

func (j *Judge) abandoned(r *world.Request) {
	s := j.faults.awaited[r]
	if s == nil {
		return
	}
	if r.Ended-r.Sent >= shortestTimeout {
		s.loss, j.faults.gaveUp[r] = failureOf(r), true
	}
	delete(j.faults.awaited, r)
	j.end(s)
}

func (j *Judge) rememberHit(r *world.Request) {
	j.forgetOldHits()
	j.faults.hit = append(j.faults.hit, r)
}

func (j *Judge) forgetOldHits() {
	j.faults.hit = slices.DeleteFunc(j.faults.hit, func(r *world.Request) bool {
		old := r.Ended < j.World.Now()-exitGrace
		if old {
			delete(j.faults.gaveUp, r)
		}
		return old
	})
}

// endLife returns the requests that faults hit in the life that has just ended, and forgets them.
func (j *Judge) endLife(of *world.Client) (hit []*world.Request) {
	j.forgetOldHits()
	j.faults.hit = slices.DeleteFunc(j.faults.hit, func(r *world.Request) bool {
		if r.Client == of {
			hit = append(hit, r)
		}
		return r.Client == of
	})
	return hit
}

// exited excuses an exit that follows a failure, or delays that add up to a noticeable one.
func (j *Judge) exited(c *Change) {
	var waited time.Duration
	for _, r := range j.endLife(c.Cause.Client) {
		waited += min(r.Delay, r.Ended-r.Sent)
		switch {
		case r.Lacks != nil && !r.Advisory:
			c.ExitExcuse = "its roles lack " + r.Lacks.String()
		case r.FailedByFault && !r.Advisory || j.faults.gaveUp[r]:
			c.ExitExcuse = "a fault was failing " + r.Op.Name
		case waited >= noticeable:
			c.ExitExcuse = "a fault was holding up " + r.Op.Name
		}
	}
	j.allowForExit(c)
}

// crashed excuses only a leader that could not renew its lease. It must stop at once, and some do that by a panic.
func (j *Judge) crashed(c *Change) {
	_, led := c.Cause.Client.Tenure()
	for _, r := range j.endLife(c.Cause.Client) {
		if led && c.Pause > 0 && strings.HasPrefix(r.Op.Name, "kube.leases.") && (r.FailedByFault || j.faults.gaveUp[r]) {
			c.ExitExcuse = "it could not renew its lease, and had to stop"
		}
	}
	j.allowForExit(c)
}

// allowForExit lets an end that is excused, and no other, buy the time until the next start.
func (j *Judge) allowForExit(c *Change) {
	if _, led := c.Cause.Client.Tenure(); c.ExitExcuse == "" || c.Cause.Client.Standby() && !led {
		return
	}
	c.Upsets = everyGroup
	j.stopFor(
		&setback{tasks: anyTask, reaches: everyGroup, loss: lostMemory, why: because("an exit under a fault")},
		c.Pause,
	)
}
