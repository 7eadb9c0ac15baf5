// Package judge is the frame in which the invariants run. It works out once what each change means,
// keeps the deadlines, and knows what the autoscaler had been shown. The checks are in invariants.
package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Violation is one broken promise.
type Violation struct {
	Invariant string
	// Program is the one that was judged, if there are several.
	Program *world.Program
	// Group is nil if it is about no one group.
	Group   *world.Group
	Message string
	// Excuse is set if no client could have avoided it.
	Excuse string
	// Unlisted is set if it only repeats the many before it, so that a result counts it and no more.
	Unlisted bool
	// Assertion is the name, or else the expression, of the assertion that failed.
	Assertion string
	Line      int
	Stack     string
	// Overdue is set for a missed deadline, at which no one request is at fault. Since is when it began.
	Overdue bool
	Since   time.Duration
}

// State is how an invariant ended.
type State struct{ Name, State, Detail string }

// Setup connects a Judge to a run.
type Setup struct {
	// Program, unless it is nil, is the one to judge among several.
	Program    *world.Program
	Invariants []Definition
	Policy     func(scenarios.Group) autoscaler.Policy
	// CloudBounds is set if the cloud stores a group's bounds, so that the autoscaler can read them.
	CloudBounds bool
	// PriceOps names the operations that show prices.
	PriceOps []string
	Report   func(Violation)
}

// Judge checks one run. Create it before the first group is added.
type Judge struct {
	World *cluster.Cluster
	setup Setup

	checks     []*Check
	observers  []func(*Change)
	settlers   []func()
	policies   map[*world.Group]*autoscaler.Policy
	deadlines  map[*world.Group][]*Deadline
	history    history
	shown      shown
	resends    resends
	writes     []*write
	shrinkages map[*world.Group]*shrinkage
	doings     map[*world.Server]doings
	// setbacks holds those in force.
	setbacks []*setback
	halts    map[*world.Group]*setback
	faults   faults
	intended func(*world.Group) int
	// changed is set by any change to the cluster since the last Settle.
	changed bool
}

// Change is an entry of the ledger, with what it means. Every check is handed the same one.
type Change struct {
	world.Change
	// WrongVictim is set if the autoscaler's request removes a working server that it had not chosen.
	WrongVictim bool
	// VictimExcuse is set if that came of a race which no client can win.
	VictimExcuse string
	// ExitExcuse is set on an exit that a fault can have caused, and on any end of a leader that has lost its lease.
	ExitExcuse string
	// Disrupts is set if the autoscaler ends a serving pod through Kubernetes.
	Disrupts bool
	// Upsets, if set, picks the groups about which a step, a fault or the cloud gives it a reason to change its mind.
	Upsets func(*world.Group) bool
}

// ByAutoscaler reports whether the autoscaler set the change off.
func (c *Change) ByAutoscaler() bool { return c.Cause.Actor == world.Autoscaler }

// ByStep reports whether a step set the change off. A launch that lands is the cloud's own progress, whoever asked for it.
func (c *Change) ByStep() bool {
	return c.Cause.Actor == world.Scenario && c.Kind != world.ServerLaunched
}

// server returns the one that the change is about, by way of its pod or its claim too, or nil.
func (c *Change) server() *world.Server {
	switch {
	case c.Pod != nil && c.Pod.Node != nil:
		return c.Pod.Node.Server
	case c.NodeClaim != nil:
		return c.NodeClaim.Server
	}
	return c.Server
}

// sent is when the request behind the change was, or else now.
func (c *Change) sent(now time.Duration) time.Duration {
	if r := c.Cause.Request; r != nil {
		return r.Sent
	}
	return now
}

// New starts to observe the world.
func New(w *cluster.Cluster, setup Setup) (*Judge, error) {
	j := &Judge{
		World: w, setup: setup, history: newHistory(w.Scenario), changed: true,
		policies: map[*world.Group]*autoscaler.Policy{}, deadlines: map[*world.Group][]*Deadline{},
		shrinkages: map[*world.Group]*shrinkage{}, doings: map[*world.Server]doings{},
		halts: map[*world.Group]*setback{}, faults: newFaults(), resends: resends{},
		shown:    shown{prices: map[string]*priceReads{}},
		intended: func(g *world.Group) int { return g.Target },
	}
	for _, d := range setup.Invariants {
		if slices.ContainsFunc(j.checks, func(c *Check) bool { return c.name == d.Name }) {
			return nil, fmt.Errorf("there is already an invariant called %q", d.Name)
		}
		c := &Check{Judge: j, name: d.Name, Settings: w.Scenario.Invariants[d.Name], subjects: map[subject]bool{}}
		c.Off = c.Settings.Off || d.NeedsLoop && !w.Scenario.Autoscaler.Loop || d.OfPools && !j.hasPools()
		j.checks = append(j.checks, c)
		if c.Off {
			continue
		}
		if err := d.Start(c); err != nil {
			return nil, err
		}
	}
	w.Observe(j.observe)
	return j, nil
}

func (j *Judge) observe(entry *world.Change) {
	c := &Change{Change: *entry}
	if !j.admit(c) {
		return
	}
	switch c.Kind {
	case world.Requested, world.Answered, world.Abandoned, world.GroupShown, world.TargetAsked, world.LaunchRefused,
		world.CallEnded, world.FaultBegan, world.FaultFired, world.FaultEnded, world.Misled, world.EvictionRefused, world.Said,
		world.Elected:
	default:
		j.changed = true
	}
	j.noteShown(c)
	j.noteWrite(c)
	j.explainVictim(c)
	j.noteDoing(c)
	c.Upsets, c.Disrupts = upsets(c), disrupts(c)
	j.noteFault(c)
	if c.Kind == world.TargetChanged && c.To > c.From && c.ByAutoscaler() {
		j.allowForGrowth()
	}
	j.recordObject(c)
	for _, observer := range j.observers {
		observer(c)
	}
	// A view of a group is of the moment before the change.
	j.recordChange(c)
}

// Settle judges the state of the world. Call it after the events of each instant.
func (j *Judge) Settle() {
	if j.changed {
		j.followHalts()
	}
	for _, settle := range j.settlers {
		settle()
	}
	j.changed = false
}

// Changed reports, while an instant is being settled, whether the cluster changed in it.
func (j *Judge) Changed() bool { return j.changed }

// ShowIntended says what the reports are to draw beside a group's target. No check reads it.
func (j *Judge) ShowIntended(intended func(*world.Group) int) { j.intended = intended }

// Intended returns a group's target plus the decrements so far judged to have retired nothing.
func (j *Judge) Intended(g *world.Group) int { return j.intended(g) }

// Finish makes the checks that are due at the end of the run, if it got there, and sums up.
func (j *Judge) Finish(complete bool) []State {
	var states []State
	for _, c := range j.checks {
		if complete && c.AtEnd != nil {
			c.AtEnd()
		}
		states = append(states, c.state())
	}
	return states
}
