// Package shrink reduces a failing scenario to a small, tidy one.
package shrink

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Options adjust the shrinking.
type Options struct {
	// Invariant is the one to keep violated. The default is the first that the scenario violates,
	// and assert only if there is no other.
	Invariant string
	// Runs is the most runs to spend. The default is 300.
	Runs int
	// KeepCluster leaves the groups, the workloads and the settings as they are.
	KeepCluster bool
	// Autoscaler, if set, is asked for its warnings about each simpler scenario.
	Autoscaler sim.Autoscaler
	// Jobs is how many runs may go on at once. Above 1, runs are begun ahead in case they are needed.
	Jobs int
	// Until, unless it is zero, is the wall time after which no simpler scenario is tried.
	Until time.Time
}

// Finding is a small scenario that violates an invariant.
type Finding struct {
	Invariant string
	// Scenario has a description, and no step that the violation can do without.
	Scenario *scenarios.Scenario
	// Result is that of running Scenario.
	Result sim.Result
	// Runs is how many runs the shrinking took.
	Runs int
}

// ErrNoViolation is the error of shrinking a scenario that does not fail.
var ErrNoViolation = errors.New("the scenario violates no invariant, so there is nothing to shrink")

// Scenario looks for the simplest scenario that still violates the same invariant. It removes steps,
// groups, workloads and settings, lowers numbers, rounds times and cuts the duration. A run that ends
// in an error reproduces nothing, and neither does a scenario that earns a new warning. The outcome
// depends only on what run returns, unless Until comes first. A run may end before its duration is over,
// if that duration would have given the same result.
func Scenario(sc *scenarios.Scenario, run func(*scenarios.Scenario) sim.Result, opts Options) (*Finding, error) {
	s := &shrinker{
		run:         run,
		autoscaler:  opts.Autoscaler,
		budget:      cmp.Or(opts.Runs, 300),
		keepCluster: opts.KeepCluster,
		tried:       map[string]bool{},
		ahead:       map[string]func() sim.Result{},
		jobs:        opts.Jobs,
		until:       opts.Until,
	}
	defer s.running.Wait()
	if err := s.begin(sc, opts.Invariant); err != nil {
		return nil, err
	}
	for progress := true; progress; {
		progress = false
		for _, pass := range s.passes() {
			progress = s.exhaust(pass) || progress
		}
	}
	s.cut(0)
	s.tidy()
	// Only a run that came to an orderly end has figures.
	if s.Result.Figures != nil && s.Result.VirtualSeconds < s.Scenario.Duration.Seconds() {
		s.Scenario.Duration = time.Duration(s.Result.VirtualSeconds) * time.Second
	}
	return &s.Finding, nil
}

// shrinker holds the best finding so far.
type shrinker struct {
	Finding
	run         func(*scenarios.Scenario) sim.Result
	autoscaler  sim.Autoscaler
	budget      int
	keepCluster bool
	// warnings are those of the best scenario.
	warnings []string
	// tried holds the text of each scenario that has run.
	tried map[string]bool
	// ahead holds, by their text, the runs that were begun early. Only those that are then tried count.
	ahead   map[string]func() sim.Result
	running sync.WaitGroup
	jobs    int
	until   time.Time
}

// edit makes a copy of the best scenario simpler. The outcome need not be valid.
type edit func(*scenarios.Scenario)

// pass lists the edits of one sort, boldest first.
type pass func(*scenarios.Scenario) []edit

func (s *shrinker) begin(original *scenarios.Scenario, invariant string) error {
	sc := scenariofile.Clone(original)
	sc.Description, sc.Catches, sc.Known = "", nil, nil
	for i := range sc.Timeline {
		sc.Timeline[i].Optional = true
	}
	// Any smaller cluster is hurt in its own ways, so shrinking is for what the autoscaler is to blame for.
	sc.Goals = scenarios.Goals{Off: true}
	sc, text, warnings, err := s.reload(sc)
	if err != nil {
		return fmt.Errorf("the scenario is not valid: %w", err)
	}
	s.Scenario, s.Result, s.warnings, s.Runs, s.tried[text] = sc, s.run(sc), warnings, 1, true
	switch {
	case !judged(s.Result):
		return fmt.Errorf("the run ended as %s: %s", s.Result.Status, s.Result.Reason)
	case len(s.Result.Violations) == 0:
		return ErrNoViolation
	}
	s.Invariant = cmp.Or(invariant, Target(s.Result, "").Invariant)
	if s.violation(s.Result) == nil {
		return fmt.Errorf("the scenario does not violate %s, but %s", s.Invariant, Target(s.Result, "").Invariant)
	}
	if s.Invariant == judge.Assert {
		s.keepOnlyAssertion(s.violation(s.Result).Line)
	} else {
		s.try(dropExpectations)
	}
	return nil
}

// Target returns the violation that shrinking keeps, as Options.Invariant chooses it. It is zero if there is none.
func Target(r sim.Result, invariant string) (target sim.Violation) {
	for _, v := range r.Violations {
		if v.Invariant == invariant || invariant == "" && v.Invariant != judge.Assert {
			return v
		}
	}
	if invariant == "" && len(r.Violations) > 0 {
		return r.Violations[0]
	}
	return target
}

// keepOnlyAssertion also keeps the cluster, since an assertion's numbers are those of that cluster.
func (s *shrinker) keepOnlyAssertion(line int) {
	s.try(func(sc *scenarios.Scenario) {
		sc.Assert = slices.DeleteFunc(sc.Assert, func(a scenarios.Assertion) bool { return a.Line != line })
	})
	if !s.keepCluster {
		for i := range s.Scenario.Workloads {
			s.fewestReplicas(i)
		}
	}
	s.keepCluster = true
}

// fewestReplicas looks for the count at which a workload begins to fail the assertion. If that fails with no
// replicas too, it may do so for want of the pods that it expects, so the count stays.
func (s *shrinker) fewestReplicas(workload int) {
	with := func(replicas int) edit {
		return func(sc *scenarios.Scenario) { sc.Workloads[workload].Replicas = replicas }
	}
	holds, fails := 0, s.Scenario.Workloads[workload].Replicas
	without, worthARun := s.candidate(with(0))
	if fails < 2 || !worthARun || s.spent() {
		return
	}
	s.Runs++
	if r := s.run(without.Scenario); !judged(r) || s.violation(r) != nil {
		return
	}
	for fails-holds > 1 {
		if middle := (holds + fails) / 2; s.try(with(middle)) {
			fails = middle
		} else {
			holds = middle
		}
	}
}

func dropExpectations(sc *scenarios.Scenario) {
	sc.Assert = nil
	for _, step := range sc.Timeline {
		if step.Call != nil {
			step.Call.Expect = ""
		}
	}
}

func judged(r sim.Result) bool { return r.Status != sim.Error && r.Status != sim.Skipped }

func (s *shrinker) violation(r sim.Result) *sim.Violation {
	i := slices.IndexFunc(r.Violations, func(v sim.Violation) bool { return v.Invariant == s.Invariant })
	if i >= 0 &&
		judged(r) {
		return &r.Violations[i]
	}
	return nil
}

func (s *shrinker) passes() []pass {
	if s.keepCluster {
		return []pass{s.dropUnfired, dropSteps, simplifySteps, simplifyTimes, dropEntangled}
	}
	return []pass{
		s.dropUnfired,
		dropSteps,
		dropParts,
		dropObjects,
		dropSettings,
		simplifySteps,
		simplifyCluster,
		simplifyObjects,
		simplifyTimes,
		dropEntangled,
	}
}

// exhaust tries each edit of a pass, and reports whether any held.
func (s *shrinker) exhaust(p pass) (progress bool) {
	// Cutting the duration first makes every later run cheaper. The margin lets a violation move.
	s.cut(20 * time.Minute)
	for i, edits := 0, p(s.Scenario); i < len(edits); i++ {
		s.runAhead(edits[i:])
		if s.try(edits[i]) {
			progress, edits = true, p(s.Scenario)
			i--
		}
	}
	return progress
}

// runAhead begins the runs of the next few edits.
func (s *shrinker) runAhead(edits []edit) {
	if s.jobs <= 1 || s.spent() {
		return
	}
	for _, e := range edits[:min(len(edits), s.jobs)] {
		if c, worthARun := s.candidate(e); worthARun && s.ahead[c.text] == nil {
			result := sync.OnceValue(func() sim.Result { return s.run(c.Scenario) })
			s.ahead[c.text] = result
			s.running.Go(func() { result() })
		}
	}
}

// spent leaves two runs of the budget for the finish.
func (s *shrinker) spent() bool {
	return s.Runs >= s.budget-2 || !s.until.IsZero() && time.Now().After(s.until)
}

// try keeps an edit if the scenario still fails.
func (s *shrinker) try(e edit) bool { return !s.spent() && s.tryLast(e) }

// candidate is the best scenario with an edit, as a file would give it.
type candidate struct {
	*scenarios.Scenario
	text     string
	warnings []string
}

func (s *shrinker) candidate(e edit) (c candidate, worthARun bool) {
	edited := scenariofile.Clone(s.Scenario)
	e(edited)
	var err error
	c.Scenario, c.text, c.warnings, err = s.reload(edited)
	return c, err == nil && !s.anyNew(c.warnings) && !s.tried[c.text]
}

func (s *shrinker) tryLast(e edit) bool {
	c, worthARun := s.candidate(e)
	if !worthARun || s.Runs >= s.budget {
		return false
	}
	s.tried[c.text] = true
	s.Runs++
	var result sim.Result
	if begun := s.ahead[c.text]; begun != nil {
		result = begun()
	} else {
		result = s.run(c.Scenario)
	}
	if s.violation(result) == nil {
		return false
	}
	s.Scenario, s.Result, s.warnings = c.Scenario, result, c.warnings
	return true
}

// cut ends the scenario soon after the violation. An assertion speaks of the duration that it has.
func (s *shrinker) cut(margin time.Duration) {
	at := time.Duration(s.violation(s.Result).AtSeconds * float64(time.Second))
	end := (at + margin + 6*time.Minute - 1).Truncate(5 * time.Minute)
	if s.Invariant == judge.Assert || end+margin >= s.Scenario.Duration {
		return
	}
	try := s.try
	if margin == 0 {
		try = s.tryLast
	}
	try(func(sc *scenarios.Scenario) {
		sc.Duration = end
		sc.Timeline = slices.DeleteFunc(
			sc.Timeline,
			func(step scenarios.Step) bool { return step.At >= end && step.CreateGroup == nil },
		)
	})
}

func (s *shrinker) fired(step int) bool {
	return step >= len(s.Result.Steps) || s.Result.Steps[step].Fired > 0
}

func (s *shrinker) dropUnfired(*scenarios.Scenario) []edit {
	return []edit{func(sc *scenarios.Scenario) {
		for i := range slices.Backward(sc.Timeline) {
			if !s.fired(i) {
				sc.Timeline = slices.Delete(sc.Timeline, i, i+1)
			}
		}
	}}
}

// tidy describes the finding, and requires each step that fired to go on firing.
func (s *shrinker) tidy() {
	s.tryLast(func(sc *scenarios.Scenario) {
		v := s.violation(s.Result)
		at := time.Duration(v.AtSeconds) * time.Second
		sc.Description = fmt.Sprintf("Violates %s at %s: %s.", v.Invariant, prose.Duration(at), v.Message)
		for i := range sc.Timeline {
			sc.Timeline[i].Optional = !s.fired(i)
		}
	})
}

// reload writes the scenario and reads it back, so that only what a file can say is ever run.
func (s *shrinker) reload(
	sc *scenarios.Scenario,
) (loaded *scenarios.Scenario, text string, warnings []string, err error) {
	data, err := scenariofile.MarshalWithSecrets(sc)
	if err != nil {
		return nil, "", nil, err
	}
	all, diagnostics, err := scenariofile.Load("shrunk", data, registry.Catalog())
	if err != nil {
		return nil, "", nil, err
	}
	all[0].File = sc.File
	return all[0], string(data), s.warningsOf(all[0], diagnostics), nil
}
