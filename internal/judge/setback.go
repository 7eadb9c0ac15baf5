package judge

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
)

// A fault buys an autoscaler the time that it cost, and then the autoscaler's own back-off. For the
// first, a setback stops the deadlines that it hinders. For the second, they are wound back as it ends.

// Task is what an autoscaler must do to meet a deadline. Tasks can be combined.
type Task uint8

// The tasks.
const (
	// Look is to learn of a group.
	Look Task = 1 << iota
	Grow
	// Remove is to finish with a server that is marked, astray or too old. Trim is to find an idle one.
	Remove
	Trim

	anyTask = Look | Grow | Remove | Trim
)

// loss is what a setback leaves the autoscaler to make up for.
type loss uint8

const (
	lostTime loss = iota
	lostRead
	lostWrite
	// lostServer is one that it must first give up on.
	lostServer
	// lostMemory starts all its waits again.
	lostMemory
)

// recovery is how long an autoscaler may take to make up for a loss.
func (l loss) recovery(tasks Task, p *autoscaler.Policy) time.Duration {
	var grow, remove, trim time.Duration
	switch l {
	case lostTime:
		return 0
	case lostWrite:
		grow, remove, trim = p.Backoff, p.ScaleDownDelay, p.ScaleDownDelay
	case lostServer:
		grow, remove, trim = p.JoinTimeout+p.Backoff, max(p.JoinTimeout, p.ScaleDownDelay), p.ScaleDownDelay
	case lostMemory:
		grow, remove, trim = p.JoinTimeout+p.ScaleUpDelay, max(p.JoinTimeout, p.MarkGrace), p.ScaleDownDelay
	}
	var longest time.Duration
	for task, wait := range map[Task]time.Duration{Grow: grow, Remove: remove, Trim: trim} {
		if tasks&task != 0 {
			longest = max(longest, wait)
		}
	}
	return longest + p.Retry + FreshSight
}

// setback is something that keeps the autoscaler from some tasks in some groups.
type setback struct {
	tasks   Task
	reaches func(*world.Group) bool
	loss    loss
	// why names it, as in "the deadline is stopped by".
	why func() string
	// slight is set if it is too short to change any decision, and aside if it hit nothing that decides a size.
	slight, aside bool
}

func because(why string) func() string { return func() string { return why } }

var byStaleReads = because("stale reads")

// upsets picks the groups about which it can change the autoscaler's mind, or returns nil.
func (s *setback) upsets() func(*world.Group) bool {
	if s.slight || s.aside {
		return nil
	}
	return s.reaches
}

func everyGroup(*world.Group) bool { return true }

func (s *setback) hinders(d *Deadline) bool { return s.tasks&d.task != 0 && s.reaches(d.Group) }

func (j *Judge) begin(s *setback) {
	j.setbacks = append(j.setbacks, s)
	j.eachDeadline((*Deadline).follow)
}

// end does nothing if the setback is over.
func (j *Judge) end(s *setback) {
	i := slices.Index(j.setbacks, s)
	if i < 0 {
		return
	}
	j.setbacks = slices.Delete(j.setbacks, i, i+1)
	j.eachDeadline((*Deadline).follow)
	j.forgive(s)
}

// forgive winds back the deadlines that a setback has hindered.
func (j *Judge) forgive(s *setback) {
	j.eachDeadline(func(d *Deadline) {
		if s.hinders(d) {
			d.windBack(s.loss.recovery(d.task, j.Policy(d.Group)), s.why)
		}
	})
}

func (j *Judge) eachDeadline(visit func(*Deadline)) {
	for _, g := range j.World.Groups {
		for _, d := range j.deadlines[g] {
			visit(d)
		}
	}
}

// Hindrance names what is keeping the autoscaler from tending the group as it would, or returns "".
func (j *Judge) Hindrance(g *world.Group) string {
	for _, spell := range j.shown.blind {
		if spell.topic.decisive() && spell.lag >= noticeable && j.World.Now() <= spell.until {
			return spell.fault.String()
		}
	}
	return j.Setback(g)
}

// Setback is Hindrance but for stale reads.
func (j *Judge) Setback(g *world.Group) string {
	for _, s := range j.setbacks {
		if s.upsets() != nil && s.reaches(g) {
			return s.why()
		}
	}
	return ""
}

// followHalts stops the deadlines of the groups in which, by the autoscaler's own rule, too many nodes
// are unready for it to act.
func (j *Judge) followHalts() {
	var unready, nodes int
	for _, g := range j.World.Groups {
		unready, nodes = unready+g.Count.Unready, nodes+g.Count.Nodes
	}
	for _, g := range j.World.Groups {
		halts := j.Policy(g).Halts
		switch halted := halts != nil && (halts(unready, nodes) || halts(g.Count.Unready, g.Count.Nodes)); {
		case halted && j.halts[g] == nil:
			j.halts[g] = &setback{
				tasks: anyTask &^ Look, loss: lostMemory, why: because("its own limit on unready nodes"),
				reaches: func(other *world.Group) bool { return other == g },
			}
			j.begin(j.halts[g])
		case !halted && j.halts[g] != nil:
			j.end(j.halts[g])
			delete(j.halts, g)
		}
	}
}

// allowForGrowth gives idle nodes the rest that the autoscaler takes after growing any group.
func (j *Judge) allowForGrowth() {
	j.eachDeadline(func(d *Deadline) {
		if d.task == Trim {
			d.windBack(j.Policy(d.Group).QuietAfterGrowth, because("its rest after growing"))
		}
	})
}
