package search

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// generation is how many runs are planned from the same lessons. A generation is planned from those up to
// the one before the last, so that the workers need not wait for its slowest run.
const generation = 16

// guide learns from the trials, in their order, which scenarios are worth varying.
type guide struct {
	reached map[int]bool
	seen    map[string]bool
	trials  int
	current lessons

	// taught holds the lessons at the end of each generation.
	mu      sync.Mutex
	taught  []lessons
	changed chan struct{}
}

// lessons only ever grow at their ends, so a copy stays as it was.
type lessons struct {
	kept    []trial
	reached []int
}

func newGuide() *guide {
	return &guide{reached: map[int]bool{}, seen: map[string]bool{}, changed: make(chan struct{}, 1)}
}

// learn reports whether the trial reached a line or a state that none before it had.
func (g *guide) learn(t trial) (novel bool) {
	if lines := t.study.Lines; lines != nil {
		for _, line := range lines.Reached {
			if !g.reached[line] {
				novel, g.reached[line], g.current.reached = true, true, append(g.current.reached, line)
			}
		}
	}
	for state := range t.sights.states {
		state = t.scenario.Cloud + " " + state
		novel, g.seen[state] = novel || !g.seen[state], true
	}
	novel = novel && t.result.Status != sim.Error && t.result.Status != sim.Skipped
	if novel {
		t.result, t.sights.states, t.study.Lines = sim.Result{Status: t.result.Status}, nil, nil
		g.current.kept = append(g.current.kept, t)
	}
	g.trials++
	if g.trials%generation == 0 {
		g.teach()
	}
	return novel
}

func (g *guide) teach() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.taught = append(g.taught, lessons{slices.Clip(g.current.kept), slices.Clip(g.current.reached)})
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

// lessonsFor waits for the lessons from which a generation is planned.
func (g *guide) lessonsFor(ctx context.Context, number int) lessons {
	for number >= 2 && ctx.Err() == nil {
		g.mu.Lock()
		taught := g.taught
		g.mu.Unlock()
		if len(taught) > number-2 {
			return taught[number-2]
		}
		select {
		case <-g.changed:
		case <-ctx.Done():
		}
	}
	return lessons{}
}

// plan gives a trial its scenario: one of the corpus, a variant of a kept one, or a new one.
func (s *Search) plan(t *trial, turn int, subjects []*subject, kept []trial) {
	const attempts, freshOneIn = 20, 5
	if turn < len(s.Corpus) {
		t.scenario, t.saved = s.Prepare(scenariofile.Clone(s.Corpus[turn])), true
		t.subject = subjects[max(slices.IndexFunc(subjects, func(s *subject) bool { return s.Cloud == t.scenario.Cloud }), 0)]
		return
	}
	dice := rand.New(rand.NewPCG(uint64(s.Seed), uint64(t.number)))
	if s.Guided && len(kept) > 0 && dice.IntN(freshOneIn) > 0 {
		for range attempts {
			parent := chooseParent(dice, kept)
			variant := generate.Variants(parent.scenario, parent.sights.requests, parent.subject.Options).
				Example(int(dice.Int64()))
			if variant := s.runnable(variant); variant != nil {
				t.scenario, t.subject, t.varied, t.study.Suspect = variant, parent.subject, true, parent.failed()
				return
			}
		}
	}
	t.subject = subjects[dice.IntN(len(subjects))]
	t.scenario = s.Prepare(t.subject.fresh.Example(int(dice.Int64())))
}

// chooseParent favours the later scenarios, which reached what was harder to reach. It favours those that
// passed, since a variant of a failure mostly fails in the same way.
func chooseParent(dice *rand.Rand, kept []trial) trial {
	draw := func() trial { return kept[max(dice.IntN(len(kept)), dice.IntN(len(kept)))] }
	for range 2 {
		if parent := draw(); !parent.failed() {
			return parent
		}
	}
	return draw()
}

func (t trial) failed() bool { return t.known || t.result.Status == sim.Failed }

// runnable returns a variant as a file would give it, or nil if the file or the autoscaler would refuse it.
func (s *Search) runnable(variant *scenarios.Scenario) *scenarios.Scenario {
	const mostSteps = 16
	text, err := scenariofile.MarshalWithSecrets(s.Prepare(variant))
	if err != nil || len(variant.Timeline) > mostSteps && s.Subjects[0].Around == nil {
		return nil
	}
	loaded, _, err := scenariofile.Load("", text, s.Vocabulary)
	if err != nil {
		return nil
	}
	if underTest := s.Autoscaler(loaded[0]); underTest != nil {
		if _, err := autoscaler.PlanFor(underTest, loaded[0]); err != nil {
			return nil
		}
	}
	return loaded[0]
}
