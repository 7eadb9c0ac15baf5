// Package judge holds the built-in invariants, one per file. They read the world and its ledger,
// never the autoscaler's logs or internals.
package judge

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/contract"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/scenarios"
)

// Violation is one broken promise.
type Violation struct {
	Invariant string
	// Group is nil if it is about no one group.
	Group   *world.Group
	Message string
	// Excuse is set if no client could have avoided it.
	Excuse string
	Line   int
	Stack  string
}

// State is how an invariant ended.
type State struct{ Name, State, Detail string }

// Setup connects a Judge to a run.
type Setup struct {
	Policy func(scenarios.Group) contract.Policy
	// CloudBounds is set if the cloud stores a group's bounds, so that the autoscaler can read them.
	CloudBounds bool
	// Lag returns how far behind stale answers may have left the autoscaler.
	Lag    func() time.Duration
	Report func(Violation)
	Custom []invariants.Custom
}

// Judge checks one run. Create it before the first group is added.
type Judge struct {
	world *world.World
	setup Setup

	checks     []*check
	observers  []func(*world.Change)
	settlers   []func()
	policies   map[*world.Group]*contract.Policy
	fits       map[pairing]fit
	deadlines  map[*world.Group][]*deadline
	history    history
	writes     []*write
	accounts   map[*world.Group]*slots
	shrinkages map[*world.Group]*shrinkage
	// victimExcuse is set while the change being observed is the excused removal of a wrong victim.
	victimExcuse string
	// ownCordons holds the servers whose Node the autoscaler itself has cordoned.
	ownCordons map[*world.Server]bool
	// changed is set by any change to the cluster since the last Settle.
	changed bool
}

// check is one invariant in one run.
type check struct {
	*Judge
	name     string
	settings scenarios.InvariantSettings
	off      bool
	// judged is set once it has had something to judge.
	judged              bool
	violations, excused int
	atEnd               func()
}

// listed is how many violations of one invariant a result lists.
const listed = 20

// New starts to observe the world.
func New(w *world.World, setup Setup) (*Judge, error) {
	j := &Judge{
		world: w, setup: setup, policies: map[*world.Group]*contract.Policy{}, fits: map[pairing]fit{},
		deadlines: map[*world.Group][]*deadline{}, history: newHistory(w.Scenario), changed: true,
		shrinkages: map[*world.Group]*shrinkage{}, ownCordons: map[*world.Server]bool{},
	}
	for _, inv := range table {
		settings := w.Scenario.Invariants[inv.Name]
		c := &check{Judge: j, name: inv.Name, settings: settings, off: settings.Off || inv.needsLoop && !w.Scenario.Autoscaler.Loop}
		j.checks = append(j.checks, c)
		if c.off || inv.start == nil {
			continue
		}
		if err := inv.start(c); err != nil {
			return nil, err
		}
	}
	for _, custom := range setup.Custom {
		if err := j.addCustom(custom); err != nil {
			return nil, err
		}
	}
	w.Observe(j.observe)
	return j, nil
}

func (j *Judge) observe(c *world.Change) {
	switch c.Kind {
	case world.Requested, world.Answered, world.GroupShown, world.TargetAsked, world.LaunchRefused:
	case world.Disturbed, world.Calmed:
		j.restartDeadlines(c.Group)
	default:
		j.changed = true
	}
	j.noteWrite(c)
	j.noteShrinkage(c)
	if c.Server != nil && c.Server.State.Cordoned && !c.Was.Cordoned {
		j.ownCordons[c.Server] = byAutoscaler(c)
	}
	for _, observer := range j.observers {
		observer(c)
	}
	j.history.record(c, j.world.Now())
}

// Settle judges the state of the world. Call it after the events of each instant.
func (j *Judge) Settle() {
	for _, settle := range j.settlers {
		settle()
	}
	j.changed = false
}

// Judged records that the engine has checked step-fired or assert, with a violation if message is set.
func (j *Judge) Judged(invariant string, line int, message string) {
	for _, c := range j.checks {
		if c.name == invariant {
			c.judged = true
			if message != "" {
				c.report(Violation{Line: line, Message: message})
			}
		}
	}
}

// Finish makes the checks that are due at the end of the run, if it got there, and sums up.
func (j *Judge) Finish(complete bool) []State {
	var states []State
	for _, c := range j.checks {
		if complete && c.atEnd != nil {
			c.atEnd()
		}
		s := State{Name: c.name, State: "idle"}
		switch open := c.openDeadline(); {
		case c.off:
			s.State = "off"
		case c.violations > listed:
			s.State, s.Detail = "violated", fmt.Sprintf("%d more violations are not listed", c.violations-listed)
		case c.violations > 0:
			s.State = "violated"
		case open != "":
			s.State, s.Detail = "open", open
		case c.judged:
			s.State = "held"
		}
		states = append(states, s)
	}
	return states
}

func (c *check) on(observer func(*world.Change)) { c.observers = append(c.observers, observer) }

// onChanged has settle called after each instant at which the cluster changed.
func (c *check) onChanged(settle func()) {
	c.settlers = append(c.settlers, func() {
		if c.changed {
			settle()
		}
	})
}

func (c *check) report(v Violation) {
	c.judged = true
	count := &c.violations
	if v.Excuse != "" {
		count = &c.excused
	}
	if *count++; *count <= listed {
		v.Invariant = c.name
		c.setup.Report(v)
	}
}

func (c *check) violate(g *world.Group, excuse, format string, args ...any) {
	c.report(Violation{Group: g, Excuse: excuse, Message: fmt.Sprintf(format, args...)})
}

// setting returns a scenario's setting, or the default.
func setting[T any](value *T, fallback T) T {
	if value != nil {
		return *value
	}
	return fallback
}

func byAutoscaler(c *world.Change) bool { return c.Cause.Actor == world.Autoscaler }

func (j *Judge) policy(g *world.Group) *contract.Policy {
	p := j.policies[g]
	if p == nil {
		p = new(j.setup.Policy(g.Spec))
		j.policies[g] = p
	}
	return p
}

// tended reports whether the autoscaler is meant to be changing the group.
func (j *Judge) tended(g *world.Group) bool {
	p := j.policy(g)
	return !g.Deleted && !p.Unmanaged && !p.DryRun
}

func (j *Judge) bounds(g *world.Group) contract.Bounds {
	return j.boundsWith(g, contract.Bounds{Min: g.Min, Max: g.Max})
}

// boundsWith returns the bounds that the autoscaler is configured with or can read.
func (j *Judge) boundsWith(g *world.Group, cloud contract.Bounds) contract.Bounds {
	switch configured := j.policy(g).Bounds; {
	case configured == nil:
		return cloud
	case j.setup.CloudBounds:
		return contract.Bounds{Min: max(configured.Min, cloud.Min), Max: min(configured.Max, cloud.Max)}
	default:
		return *configured
	}
}

// setAside reports whether someone else has cordoned the node, which an autoscaler may take as "hands off".
func (j *Judge) setAside(s *world.Server) bool { return s.State.Cordoned && !j.ownCordons[s] }

func (j *Judge) optedOut(s *world.Server) bool {
	optedOut := j.policy(s.Group).OptedOut
	return optedOut != nil && s.Node != nil && optedOut(s.Node.Annotations)
}
