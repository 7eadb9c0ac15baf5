// Package search runs an exploration. What it finds depends on its seed and its number of runs, and
// not on how the runs are shared out among workers or shards.
package search

import (
	"context"
	"iter"
	"math/rand/v2"
	"time"

	"pgregory.net/rapid"

	"github.com/simrun/simrun/cmd/simrun/internal/pool"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/explore"
)

// Search is one exploration, or one shard of it.
type Search struct {
	// Subjects are what to generate. Each run takes one of them.
	Subjects []explore.Options
	// Known are the bugs that are not to be reported again.
	Known []scenarios.Known
	Seed  int64
	// Runs is the number of runs of all shards together, and For the wall time after which no run
	// starts. Zero is no limit.
	Runs int
	For  time.Duration
	// First ends it at its first finding.
	First bool
	// Examples is how many failures with one symptom are shrunk, and ShrinkRuns the budget of each.
	Examples, ShrinkRuns int
	Shard                reports.Shard
	Jobs                 int

	// Prepare gives a generated scenario what the command line says of the autoscaler.
	Prepare func(*scenarios.Scenario) *scenarios.Scenario
	// Autoscaler returns the one that Run would use, or nil.
	Autoscaler func(*scenarios.Scenario) sim.Autoscaler
	// Run is called from many goroutines. With twice, a run that does not repeat is an error.
	Run func(ctx context.Context, sc *scenarios.Scenario, twice bool) sim.Result
	// Trace runs a scenario for its events.
	Trace func(context.Context, *scenarios.Scenario, func(sim.Event))

	// Progress is called after each run.
	Progress func(*Outcome)
	// Found is given a failure before it is shrunk, and Shrunk afterwards. It is novel unless an
	// earlier one has the same cause.
	Found  func(*Example) error
	Shrunk func(e *Example, novel bool) error
}

// Outcome is what a search has found and covered.
type Outcome struct {
	Coverage Coverage `json:"coverage"`
	// Examples are in the order of their runs, and include those that repeat a cause.
	Examples []*Example `json:"examples"`
}

const (
	// sampled is how many runs there are for each that is repeated.
	sampled = 50
	// extensions is how often a run's duration is doubled for the sake of an open deadline.
	extensions = 2
)

// trial is one generated scenario and its result.
type trial struct {
	number   int
	scenario *scenarios.Scenario
	result   sim.Result
	repeated bool
	// known is set if it had violations that are not to be reported.
	known bool
}

// Explore searches until the budget is spent or ctx ends. An error is that of Found or Shrunk.
func (s *Search) Explore(ctx context.Context) (*Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcome := &Outcome{}
	var err error
	lookahead := pool.Lookahead
	if s.First {
		lookahead = 0
	}
	for t := range pool.InOrder(ctx, s.Jobs, lookahead, s.trials(ctx)) {
		if ctx.Err() != nil {
			continue
		}
		err = s.weigh(ctx, outcome, t)
		if err != nil || s.First && len(outcome.Examples) > 0 {
			cancel()
		}
		s.Progress(outcome)
	}
	return outcome, err
}

// trials yields this shard's trials, until the budget is spent.
func (s *Search) trials(ctx context.Context) iter.Seq[func() trial] {
	return func(yield func(func() trial) bool) {
		var generators []*rapid.Generator[*scenarios.Scenario]
		for _, subject := range s.Subjects {
			subject.Ops = s.rehearse(ctx, subject)
			generators = append(generators, explore.Scenarios(subject))
		}
		began := time.Now()
		for number := s.Shard.Index; s.Runs == 0 || number < s.Runs; number += s.Shard.Count {
			if s.For > 0 && time.Since(began) >= s.For && number >= s.Shard.Count {
				return
			}
			dice := rand.New(rand.NewPCG(uint64(s.Seed), uint64(number)))
			sc := s.Prepare(generators[dice.IntN(len(generators))].Example(int(dice.Int64())))
			if !yield(func() trial { return s.try(ctx, number, sc) }) {
				return
			}
		}
	}
}

func (s *Search) try(ctx context.Context, number int, sc *scenarios.Scenario) trial {
	t := trial{number: number, scenario: sc, repeated: number%sampled == 0}
	for extended := 0; ; extended++ {
		t.result, t.known = s.withoutKnown(s.Run(ctx, sc, t.repeated))
		if extended == extensions || t.result.Status != sim.Passed || !t.result.Undecided() {
			return t
		}
		sc.Duration *= 2
	}
}
