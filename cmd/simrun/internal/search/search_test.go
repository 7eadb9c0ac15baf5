package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// pretend stands for an autoscaler with two bugs, one of which shows in two ways.
func pretend(_ context.Context, job Job) sim.Result {
	sc := job.Scenario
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
		Subjects: []generate.Options{{Cloud: scenarios.AWS}}, Seed: 1, Runs: 80, Examples: 2, ShrinkRuns: 80,
		Shard: reports.Shard{Count: 1}, Jobs: 1, Run: pretend,
		Prepare:    func(sc *scenarios.Scenario) *scenarios.Scenario { return sc },
		Vocabulary: registry.Catalog(),
		Keep:       func(*scenarios.Scenario) error { return nil },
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
	fixture.Slow(t)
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
	s.Run = func(_ context.Context, job Job) sim.Result {
		if length := job.Scenario.Duration; length < 8*time.Hour {
			return sim.Result{
				Status:         sim.Passed,
				VirtualSeconds: length.Seconds(),
				Invariants:     []sim.InvariantState{{Name: "no-surplus", State: "open"}},
			}
		}
		return sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-surplus"}}}
	}
	assert.Len(t, outcomeOf(t, s).Examples, 1)
}

func TestAFailureThatDoesNotRepeatIsAnError(t *testing.T) {
	s := newSearch()
	var ran atomic.Bool
	s.Runs, s.Run = 1, func(_ context.Context, job Job) sim.Result {
		if rehearsal := job.Trace != nil; rehearsal || ran.Swap(true) {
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

// deep stands for an autoscaler each of whose lines needs one more restart than the line before.
func deep(_ context.Context, job Job) sim.Result {
	r := sim.Result{Status: sim.Passed}
	restarts := 0
	for _, step := range job.Scenario.Timeline {
		r.Steps = append(r.Steps, sim.StepResult{Verb: step.Verb(), Fired: 1})
		restarts += one(step.Restart != nil)
	}
	if job.Trace != nil {
		job.Trace(sim.Event{Kind: sim.EventWrite, Hashed: true, Op: "aws.SetDesiredCapacity", AtSeconds: 90})
	}
	for line := 0; job.Study.Lines != nil && line < min(restarts, 20); line++ {
		if !slices.Contains(job.Study.Lines.Skip, line) {
			job.Study.Lines.Reached = append(job.Study.Lines.Reached, line)
		}
	}
	return r
}

func deepSearch(guided bool) *Search {
	s := newSearch()
	s.Run, s.Guided, s.Runs = deep, guided, 400
	s.Code = source.Code{{Name: "deep.F", File: "example.com/deep/f.go"}}
	for line := range 20 {
		s.Code[0].Lines = append(s.Code[0].Lines, line+1)
	}
	return s
}

func TestGuidanceReachesMoreAndDoesNotDependOnJobs(t *testing.T) {
	fixture.Slow(t)
	guided := outcomeOf(t, deepSearch(true))
	assert.Greater(t, len(guided.Code[0].Reached), len(outcomeOf(t, deepSearch(false)).Code[0].Reached))
	assert.Positive(t, guided.Coverage.Faulted["aws.SetDesiredCapacity"])

	wide := deepSearch(true)
	wide.Jobs = 5
	assert.Equal(t, guided, outcomeOf(t, wide))
}

func TestASearchStartsWhereItsCorpusEnded(t *testing.T) {
	first, next := deepSearch(true), deepSearch(true)
	first.Keep = func(sc *scenarios.Scenario) error {
		next.Corpus = append(next.Corpus, sc)
		return nil
	}
	reached := outcomeOf(t, first).Code[0].Reached
	next.Runs, next.Seed = 1, 2
	outcome := outcomeOf(t, next)
	assert.Subset(t, outcome.Code[0].Reached, reached)
	assert.Equal(t, len(next.Corpus)+1, outcome.Coverage.Runs)
}

func TestACommonBugDoesNotHideARareOneOfTheSameInvariant(t *testing.T) {
	from := func(function string) sim.Violation {
		return sim.Violation{Invariant: "within-bounds", Group: "a", Callers: []sim.Caller{{Function: "core." + function}}}
	}
	s := newSearch()
	s.Run = func(_ context.Context, job Job) sim.Result {
		r := sim.Result{
			Status:     sim.Failed,
			Violations: []sim.Violation{from("common"), {Invariant: "no-surplus", Group: "a"}},
		}
		r.Autoscaler.Kind = scenarios.KindReference
		if slices.ContainsFunc(job.Scenario.Timeline, func(step scenarios.Step) bool { return step.Restart != nil }) {
			r.Violations = append(r.Violations, from("rare"))
		}
		return r
	}
	findings := func() (found []string) {
		for _, e := range Findings(outcomeOf(t, s).Examples) {
			found = append(found, fmt.Sprint(e.Symptom, e.faults()))
		}
		return found
	}
	assert.ElementsMatch(
		t,
		[]string{"aws within-bounds from common []", "aws within-bounds from rare [restart]"},
		findings(),
	)

	s.Known = []scenarios.Known{
		{
			Autoscaler: scenarios.KindReference,
			Violates:   []string{"within-bounds", "no-surplus"},
			Function:   []string{"common"},
		},
	}
	assert.Equal(t, []string{"aws within-bounds from rare [restart]"}, findings())
}

func TestTheTimeLimitBoundsShrinking(t *testing.T) {
	s := newSearch()
	s.For, s.Run = time.Nanosecond, func(context.Context, Job) sim.Result {
		return sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-leak"}}}
	}
	outcome := outcomeOf(t, s)
	require.Len(t, outcome.Examples, 1)
	assert.LessOrEqual(t, outcome.Examples[0].ShrinkRuns, 3)
}

func TestTheTimeLimitEndsRehearsalsAndEveryRunButTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSearch()
		s.For, s.Jobs, s.Run = 20*time.Second, 1, func(ctx context.Context, _ Job) sim.Result {
			select {
			case <-time.After(9 * time.Second):
				return sim.Result{Status: sim.Passed}
			case <-ctx.Done():
				return sim.Result{Status: sim.Error, Reason: "cut short"}
			}
		}
		began := time.Now()
		outcome := outcomeOf(t, s)
		assert.Equal(t, s.For, time.Since(began))
		assert.Equal(t, 1, outcome.Coverage.Runs)
		assert.Empty(t, outcome.Examples)
	})
}
