package search

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/explore"
)

// pretend stands for an autoscaler with two bugs, one of which shows in two ways.
func pretend(_ context.Context, sc *scenarios.Scenario, _ bool) sim.Result {
	r := sim.Result{Status: sim.Passed, Autoscaler: sim.Identity{Kind: scenarios.KindReference, Version: "1.2.3"}}
	for _, step := range sc.Timeline {
		r.Steps = append(r.Steps, sim.StepResult{Verb: step.Verb(), Fired: 1})
		broken := map[string][]string{"restart": {"no-stale-marks"}, "stockout": {"no-overshoot", "no-surplus"}}[step.Verb()]
		if sc.Seed%2 == 0 {
			slices.Reverse(broken)
		}
		for _, invariant := range broken {
			r.Status, r.Violations = sim.Failed, append(
				r.Violations,
				sim.Violation{Invariant: invariant, AtSeconds: step.At.Seconds()},
			)
		}
	}
	return r
}

func newSearch() *Search {
	return &Search{
		Subjects: []explore.Options{{Cloud: scenarios.AWS}}, Seed: 1, Runs: 80, Examples: 2, ShrinkRuns: 80,
		Shard: reports.Shard{Count: 1}, Jobs: 1, Run: pretend,
		Prepare:    func(sc *scenarios.Scenario) *scenarios.Scenario { return sc },
		Trace:      func(context.Context, *scenarios.Scenario, func(sim.Event)) {},
		Autoscaler: func(*scenarios.Scenario) sim.Autoscaler { return nil },
		Progress:   func(*Outcome) {},
		Found:      func(*Example) error { return nil },
		Shrunk:     func(*Example, bool) error { return nil },
	}
}

func outcomeOf(t *testing.T, s *Search) *Outcome {
	t.Helper()
	outcome, err := s.Explore(t.Context())
	require.NoError(t, err)
	return outcome
}

func TestOneBugIsOneFinding(t *testing.T) {
	outcome := outcomeOf(t, newSearch())
	assert.Len(t, outcome.Coverage.Symptoms, 3)
	assert.Len(t, outcome.Examples, 6)
	var causes []string
	for _, e := range Findings(outcome.Examples) {
		causes = append(causes, e.faults()...)
	}
	assert.ElementsMatch(t, []string{"restart", "stockout"}, causes)
}

func TestJobsAndShardsChangeNothing(t *testing.T) {
	whole := outcomeOf(t, newSearch())
	var shards []*Outcome
	for i := range 4 {
		s := newSearch()
		s.Shard, s.Jobs = reports.Shard{Index: i, Count: 4}, 3
		shards = append(shards, outcomeOf(t, s))
	}
	assert.Equal(t, whole, Merge(shards, 2))
}

func TestFirstStopsAtTheFirstFinding(t *testing.T) {
	s := newSearch()
	s.First, s.Jobs = true, 3
	outcome := outcomeOf(t, s)
	assert.Equal(t, outcomeOf(t, newSearch()).Examples[:1], outcome.Examples)
	assert.Equal(t, outcome.Examples[0].Run+1, outcome.Coverage.Runs)
}

func TestKnownBugsAreNotReportedAgain(t *testing.T) {
	s := newSearch()
	s.Known = []scenarios.Known{
		{
			Autoscaler: scenarios.KindReference,
			Versions:   "<2",
			Violates:   []string{"no-overshoot"},
			MayViolate: []string{"no-surplus"},
		},
		{Autoscaler: scenarios.KindReference, Versions: ">=2", Violates: []string{"no-stale-marks"}},
		{Autoscaler: scenarios.KindEscalator, Violates: []string{"no-stale-marks"}},
	}
	outcome := outcomeOf(t, s)
	require.Len(t, Findings(outcome.Examples), 1)
	assert.Equal(t, "no-stale-marks", outcome.Examples[0].Symptom.Invariant)
	assert.Equal(t, outcome.Coverage.Verbs["stockout"], outcome.Coverage.Known)
}

func TestAnOpenDeadlineLengthensTheRun(t *testing.T) {
	s := newSearch()
	s.Runs, s.ShrinkRuns = 1, 1
	s.Run = func(_ context.Context, sc *scenarios.Scenario, _ bool) sim.Result {
		if sc.Duration < 8*time.Hour {
			return sim.Result{Status: sim.Passed, Invariants: []sim.InvariantState{{Name: "no-surplus", State: "open"}}}
		}
		return sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-surplus"}}}
	}
	assert.Len(t, outcomeOf(t, s).Examples, 1)
}

func TestAFailureThatDoesNotRepeatIsAnError(t *testing.T) {
	s := newSearch()
	var ran atomic.Bool
	s.Runs, s.Run = 1, func(context.Context, *scenarios.Scenario, bool) sim.Result {
		if ran.Swap(true) {
			return sim.Result{Status: sim.Passed}
		}
		return sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-leak"}}}
	}
	result := outcomeOf(t, s).Examples[0].Result
	assert.Equal(t, sim.Error, result.Status)
	assert.Contains(t, result.Reason, "not when it was run again")
}

func TestAFailureIsSavedBeforeItIsShrunk(t *testing.T) {
	s, full := newSearch(), errors.New("the disk is full")
	s.Found = func(e *Example) error {
		assert.Zero(t, e.ShrinkRuns)
		return full
	}
	_, err := s.Explore(t.Context())
	assert.ErrorIs(t, err, full)
}
