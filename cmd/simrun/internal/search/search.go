// Package search runs an exploration. What it finds depends on its seed and its number of runs, and
// not on how the runs are shared out among workers. Nor does it depend on the shards, unless it is
// guided: each shard then learns from its own runs.
package search

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Search is one exploration, or one shard of it.
type Search struct {
	// Subjects are what to generate. Each run takes one of them.
	Subjects []generate.Options
	// Known are the bugs that are not to be reported again.
	Known []scenarios.Known
	Seed  int64
	// Runs is the number of runs of all shards together, and For the wall time after which the search
	// and any shrinking stop. Zero is no limit.
	Runs int
	For  time.Duration
	// First ends it at its first finding.
	First bool
	// Examples is how many failures with one symptom are shrunk, and ShrinkRuns the budget of each.
	Examples, ShrinkRuns int
	Shard                reports.Shard
	Jobs                 int

	// Guided has it vary the scenarios that reached something new. Corpus holds those of earlier
	// searches, which are run first.
	Guided bool
	Corpus []*scenarios.Scenario
	// Code is the autoscaler's own, if it is a binary whose lines can be followed.
	Code source.Code

	// Vocabulary is what a scenario may say.
	Vocabulary catalog.Catalog
	// Prepare gives a generated scenario what the command line says of the autoscaler.
	Prepare func(*scenarios.Scenario) *scenarios.Scenario
	// Autoscaler returns the one that Run would use, or nil.
	Autoscaler func(*scenarios.Scenario) sim.Autoscaler
	// Run is called from many goroutines.
	Run func(context.Context, Job) sim.Result
	// Keep is given each generated scenario that a guided search will vary.
	Keep func(*scenarios.Scenario) error

	// Progress is called after each run and each rehearsal.
	Progress func(*Outcome)
	// Found is given a failure before it is shrunk, and Shrunk afterwards. It is novel unless an
	// earlier one has the same cause.
	Found  func(*Example) error
	Shrunk func(e *Example, novel bool) error

	// until is when For is over, or zero.
	until time.Time
}

// Job is one run.
type Job struct {
	Scenario *scenarios.Scenario
	Study    autoscaler.Study
	// Twice makes an error of a run that does not repeat.
	Twice bool
	// Trace, if set, is given the events, but for those of the log and of housekeeping.
	Trace func(sim.Event)
}

// Outcome is what a search has found and covered.
type Outcome struct {
	Coverage Coverage `json:"coverage"`
	// Examples are in the order of their runs, and include those that repeat a cause.
	Examples []*Example `json:"examples"`
	// Code has the lines that were reached, if they were followed.
	Code source.Code `json:"code,omitempty"`
}

const (
	// sampled is how many runs there are for each that is repeated.
	sampled = 50
	// extensions is how often a run's duration is doubled for the sake of an open deadline.
	extensions = 2
)

// trial is one scenario and its result.
type trial struct {
	// number is its place in the whole exploration, from 0.
	number   int
	subject  *subject
	scenario *scenarios.Scenario
	study    autoscaler.Study
	// saved is set for a scenario of the corpus, and varied for a variant of a kept one.
	saved, varied bool

	result   sim.Result
	sights   sights
	repeated bool
	// cut is set if time ran out during it.
	cut bool
	// known is set if it had violations that are not to be reported.
	known bool
}

// subject is one of the Subjects, ready to draw from.
type subject struct {
	generate.Options
	fresh *rapid.Generator[*scenarios.Scenario]
}

// Explore searches until the budget is spent or ctx ends. An error is that of Keep, Found or Shrunk.
func (s *Search) Explore(ctx context.Context) (*Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if s.For > 0 {
		s.until = time.Now().Add(s.For)
	}
	outcome, guide := &Outcome{}, newGuide()
	subjects := s.rehearseAll(ctx, func() { s.Progress(outcome) })
	inTime, stop := within(ctx, s.until)
	defer stop()
	var err error
	lookahead := workers.Lookahead
	if s.First {
		lookahead = 0
	}
	for t := range workers.InOrder(ctx, s.Jobs, lookahead, s.trials(ctx, inTime, subjects, guide)) {
		if ctx.Err() != nil || t.cut {
			continue
		}
		if guide.learn(t) && s.Guided {
			outcome.Coverage.Kept++
			if !t.saved {
				err = s.Keep(t.scenario)
			}
		}
		err = cmp.Or(err, s.weigh(ctx, outcome, t))
		if err != nil || s.First && len(outcome.Examples) > 0 {
			cancel()
		}
		s.Progress(outcome)
	}
	outcome.Code = s.Code.With(guide.reached)
	return outcome, err
}

// within returns a context that ends at a wall time, unless that is zero.
func within(ctx context.Context, until time.Time) (context.Context, context.CancelFunc) {
	if until.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, until)
}

func (s *Search) late() bool { return !s.until.IsZero() && time.Now().After(s.until) }

// trials yields this shard's trials, until the budget is spent. All but the first end with inTime, so that a
// search always tests something.
func (s *Search) trials(ctx, inTime context.Context, subjects []*subject, guide *guide) iter.Seq[func() trial] {
	return func(yield func(func() trial) bool) {
		var learned lessons
		runs := s.Runs + len(s.Corpus)*s.Shard.Count
		for turn := 0; ; turn++ {
			t := trial{number: s.Shard.Index + turn*s.Shard.Count}
			if s.Runs > 0 && t.number >= runs || s.late() && turn > 0 {
				return
			}
			if turn%generation == 0 && (s.Guided || s.Code != nil) {
				learned = guide.lessonsFor(inTime, turn/generation)
			}
			if s.Code != nil {
				t.study.Lines = &source.Tally{Skip: learned.reached}
			}
			s.plan(&t, turn, subjects, learned.kept)
			limit := inTime
			if turn == 0 {
				limit = ctx
			}
			if !yield(func() trial { return s.try(limit, t) }) {
				return
			}
		}
	}
}

func (s *Search) try(ctx context.Context, t trial) trial {
	sc := t.scenario
	// Nothing cuts the first run short, so it is not doubled when time is limited.
	t.repeated, t.study.Brief = t.number%sampled == 0 && (t.number > 0 || s.For == 0), true
	for extended := 0; ; extended++ {
		job := Job{Scenario: sc, Study: t.study, Twice: t.repeated}
		if s.Guided {
			t.sights = sights{}
			job.Trace = t.sights.see
		}
		t.result, t.known = s.withoutKnown(s.Run(ctx, job))
		t.cut = ctx.Err() != nil
		// A release may lack a flag that a variant was given.
		if (t.varied || t.saved) && t.result.Status == sim.Error &&
			strings.Contains(t.result.Reason, autoscaler.RefusedFlags) {
			t.result.Status = sim.Skipped
		}
		endedIdle := t.result.VirtualSeconds < sc.Duration.Seconds()
		if endedIdle || s.late() || extended == extensions || t.result.Status != sim.Passed || !t.result.Undecided() {
			return t
		}
		sc.Duration *= 2
	}
}
