// Package sim runs a scenario against an autoscaler on a virtual clock.
package sim

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/scenarios"
)

// Autoscaler is the code under test. It comes from providers/adapter, providers/binary,
// providers/escalator or providers/reference, or from None.
type Autoscaler interface{ autoscaler.Autoscaler }

// Options adjust one run.
type Options struct {
	// Strict ignores the scenario's known entries.
	Strict bool
	// Catch names the entry of the scenario's catches that this run checks. The caller has switched
	// that defect on.
	Catch string
	// Invariants are checked beside the built-in ones.
	Invariants []invariants.Custom
	// Trace, if set, is given every event as it happens, on the goroutine that turns the engine.
	Trace func(Event)
	// Patience is how long virtual time may stand still, in wall time, before the run is declared
	// stuck. The default is 30 seconds, and for a binary 2 minutes.
	Patience time.Duration
}

// Run runs a scenario from simtest.Parse or explore.Scenarios to its end, or until ctx ends.
// In-process autoscalers need t, for the synctest bubble, and take turns since they share the
// process's globals. After a result with Stacks, the stuck goroutines remain, so the process should end.
func Run(ctx context.Context, t *testing.T, sc *scenarios.Scenario, underTest Autoscaler, opts Options) (r Result) {
	began := time.Now()
	r = Result{
		Name:        sc.Name,
		Description: sc.Description,
		File:        sc.File,
		Line:        sc.Line,
		Seed:        sc.Seed,
		Autoscaler:  Identity{Kind: sc.Autoscaler.Kind},
		Harm:        []Harm{},
		Goals:       []InvariantState{},
		Violations:  []Violation{},
		Excused:     []Violation{},
		Invariants:  []InvariantState{},
		Groups:      map[string]GroupResult{},
		Steps:       []StepResult{},
	}
	secrets := newWithholder(sc)
	opts.Trace = secrets.trace(opts.Trace)
	defer func() {
		for _, id := range r.programs() {
			for _, list := range []*[]string{&id.Args, &id.IgnoredArgs, &id.Defects} {
				*list = append([]string{}, *list...)
			}
		}
		secrets.result(&r)
		r.WallSeconds = time.Since(began).Seconds()
	}()

	plan, err := autoscaler.PlanFor(underTest, sc)
	if err == nil {
		r.Autoscaler = Identity(plan.Identity)
		for _, other := range plan.Alongside {
			r.Alongside = append(r.Alongside, Identity(other.Identity))
		}
		err = play(ctx, t, sc, plan, opts, &r)
	}
	var skip *autoscaler.Skip
	var failure *engine.Failure
	switch {
	case errors.As(err, &skip):
		r.Status, r.Reason = Skipped, skip.Reason
	case errors.As(err, &failure):
		r.Status, r.Reason, r.Stacks = Error, failure.Message, failure.Stacks
	case err != nil:
		r.Status, r.Reason = Error, err.Error()
	default:
		r.nameIncidents(sc)
		r.Decide(sc, opts)
	}
	if r.Status != Error && len(r.Violations)+len(r.Harm) == 0 {
		r.Story = nil
	}
	return r
}

// None returns the absence of an autoscaler, for scenarios about the cloud alone.
func None() Autoscaler { return autoscaler.Planner(planNone) }

func planNone(*scenarios.Scenario) (*autoscaler.Plan, error) {
	return &autoscaler.Plan{
		Identity: autoscaler.Identity{Kind: scenarios.KindNone},
		Policy:   autoscaler.ManagesNothing,
	}, nil
}
