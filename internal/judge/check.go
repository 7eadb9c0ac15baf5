package judge

import (
	"cmp"
	"fmt"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// The invariants that other packages treat apart.
const (
	Assert    = "assert"
	StepFired = "step-fired"
)

// Definition is an invariant, and the way to start it for one run.
type Definition struct {
	catalog.Invariant
	// NeedsLoop is set if it is off under `loop: false`.
	NeedsLoop bool
	Scope     Scope
	Start     func(*Check) error
}

// Defined holds a Definition. Its method is unexported so that invariants.Invariant, which embeds
// it, promises other modules nothing.
type Defined interface{ definition() Definition }

func (d Definition) definition() Definition { return d }

// Of returns an invariant's definition.
func Of(defined Defined) Definition { return defined.definition() }

// Check is one invariant in one run. It keeps its own state, and leaves none for another.
type Check struct {
	*Judge
	Settings scenarios.InvariantSettings
	Off      bool
	// Judged is set once it has had something to judge.
	Judged bool
	// AtEnd, if set, is called if the run reaches its end.
	AtEnd func()

	name                          string
	violations, excused, unlisted int
	// skipped says why it first left something unjudged.
	skipped string
	// subjects holds what its listed violations were about.
	subjects map[subject]bool
}

type subject struct {
	group     *world.Group
	assertion string
}

// listed is how many violations of one invariant a result lists. Past that, it lists only the first for
// each group and assertion, so that a known entry cannot hide them.
const listed = 20

// On has every change passed to observer, as it happens.
func (c *Check) On(observer func(*Change)) { c.observers = append(c.observers, observer) }

// OnInstant has settle called after the events of each instant.
func (c *Check) OnInstant(settle func()) { c.settlers = append(c.settlers, settle) }

// OnChanged has settle called after each instant at which the cluster changed.
func (c *Check) OnChanged(settle func()) {
	c.OnInstant(func() {
		if c.changed {
			settle()
		}
	})
}

// Report records a violation.
func (c *Check) Report(v Violation) {
	if c.leavesToOthers(v.Group) && !c.owns(c.World.Cause().Client) {
		return
	}
	c.Judged, v.Invariant, v.Program = true, c.name, c.setup.Program
	if v.Excuse != "" {
		c.excused++
		if c.excused <= listed {
			c.setup.Report(v)
		}
		return
	}
	c.violations++
	about := subject{v.Group, v.Assertion}
	if c.violations > listed && c.subjects[about] {
		c.unlisted++
		v.Unlisted = true
		c.setup.Report(v)
		return
	}
	c.subjects[about] = true
	c.setup.Report(v)
}

// Violate records a violation that no race can excuse, in a group that may be nil.
func (c *Check) Violate(g *world.Group, format string, args ...any) {
	c.Report(Violation{Group: g, Message: fmt.Sprintf(format, args...)})
}

// Skip records that something has gone unjudged, so that the check does not end as held.
func (c *Check) Skip(why string) { c.skipped = cmp.Or(c.skipped, why) }

func (c *Check) state() State {
	s := State{Name: c.name, State: "idle"}
	switch open := c.openDeadline(); {
	case c.Off:
		s.State = "off"
	case c.unlisted > 0:
		s.State, s.Detail = "violated", fmt.Sprintf("%d more violations are not listed", c.unlisted)
	case c.violations > 0:
		s.State = "violated"
	case open != "":
		s.State, s.Detail = "open", open
	case c.skipped != "":
		s.State, s.Detail = "partial", c.skipped
	case c.Judged:
		s.State = "held"
	}
	return s
}
