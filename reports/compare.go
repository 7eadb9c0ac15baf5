package reports

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/output/document"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// Comparison is what differs between the runs before and after a change: first the verdicts, then each
// figure with its spread over the seeds.
type Comparison struct {
	Version int  `json:"version"`
	Before  Side `json:"before"`
	After   Side `json:"after"`
	// Scenarios holds those that ran on both sides with the same seeds.
	Scenarios []ScenarioChange `json:"scenarios"`
	// Unmatched names the runs that one side lacks, which are left out.
	Unmatched []string `json:"unmatched"`
}

// Side is the result of one command.
type Side struct {
	Name string       `json:"name"`
	Runs []sim.Result `json:"-"`

	drills bool
}

// SideOf returns a report as one side of a comparison.
func SideOf(name string, r Report) Side {
	if len(r.Drills) > 0 {
		return Side{name, foldDrills(r), true}
	}
	return Side{Name: name, Runs: r.Runs}
}

// withDrillsOf adds a passed run for each drill that can happen only to the other side's cluster.
func (s Side) withDrillsOf(other Side) Side {
	for _, run := range other.Runs {
		if s.drills && other.drills && run.Status != sim.Skipped &&
			!slices.ContainsFunc(s.Runs, func(r sim.Result) bool { return r.Name == run.Name }) {
			s.Runs = append(slices.Clip(s.Runs), sim.Result{Name: run.Name, Seed: run.Seed, Status: sim.Passed})
		}
	}
	return s
}

// ScenarioChange compares the runs of one scenario.
type ScenarioChange struct {
	Name string `json:"name"`
	// Seeds counts those that reached a verdict on both sides, and Errors those that ended in error on either.
	Seeds  int `json:"seeds"`
	Errors int `json:"errors"`
	// NowSkipped counts the seeds that reached a verdict before, and no longer run.
	NowSkipped int `json:"nowSkipped"`
	// Before and After name the autoscaler, with the flags that only that side has.
	Before   string          `json:"before"`
	After    string          `json:"after"`
	Verdicts []VerdictChange `json:"verdicts"`
	// NewViolations lists the invariants that more seeds violate than before.
	NewViolations []NewViolation `json:"newViolations"`
	// NewHarm lists the goals that more seeds miss than before, for some workload or group.
	NewHarm []NewHarm `json:"newHarm"`
	// NewlyForbidden lists what a program now asks for, and its roles do not allow.
	NewlyForbidden []sim.Forbidden `json:"newlyForbidden,omitempty"`
	Figures        []Figure        `json:"figures"`
	// PastLimits lists the figures that have moved further than they may.
	PastLimits []PastLimit `json:"pastLimits"`

	judged []pair
}

// VerdictChange is one change of verdict, and the seeds that it happened on.
type VerdictChange struct {
	Before string  `json:"before"`
	After  string  `json:"after"`
	Seeds  []int64 `json:"seeds"`
}

// NewViolation counts the seeds that violate an invariant, and has an example of a new one.
type NewViolation struct {
	Invariant string `json:"invariant"`
	Before    int    `json:"before"`
	After     int    `json:"after"`
	Message   string `json:"message"`
	Reproduce string `json:"reproduce"`
}

type pair struct{ before, after sim.Result }

// Compare pairs runs by scenario and seed. If each side has one scenario, its name need not match.
func Compare(before, after Side) (*Comparison, error) {
	if before.drills {
		// A disaster that found nothing to strike there did no harm there.
		before.Runs = slices.DeleteFunc(slices.Clone(before.Runs), func(r sim.Result) bool { return r.Status == sim.Skipped })
	}
	before, after = before.withDrillsOf(after), after.withDrillsOf(before)
	c := &Comparison{Version: document.Version, Before: before, After: after, Unmatched: []string{}}
	sharesName := ambiguous(before.Runs, after.Runs)
	names, old := byScenario(before.Runs, sharesName)
	newNames, now := byScenario(after.Runs, sharesName)
	if len(names) == 1 && len(newNames) == 1 && names[0] != newNames[0] {
		name := names[0] + " / " + newNames[0]
		old[name], now[name] = old[names[0]], now[newNames[0]]
		names, newNames = []string{name}, nil
	}
	for _, name := range newNames {
		if old[name] == nil {
			names = append(names, name)
		}
	}
	for _, name := range names {
		var pairs []pair
		for _, seed := range slices.Sorted(maps.Keys(old[name])) {
			if run, ok := now[name][seed]; ok {
				pairs = append(pairs, pair{old[name][seed], run})
			}
		}
		c.noteUnmatched(name, len(old[name])-len(pairs), before)
		c.noteUnmatched(name, len(now[name])-len(pairs), after)
		if len(pairs) > 0 {
			c.Scenarios = append(c.Scenarios, compareScenario(name, pairs))
		}
	}
	if !slices.ContainsFunc(c.Scenarios, func(s ScenarioChange) bool { return s.Seeds+s.Errors > 0 }) {
		return nil, errors.New("there is nothing to compare: no scenario ran on both sides with the same seed")
	}
	return c, nil
}

func (c *Comparison) noteUnmatched(name string, runs int, side Side) {
	if runs > 0 {
		c.Unmatched = append(c.Unmatched, fmt.Sprintf("%s: %s only in %s", name, prose.Plural(runs, "seed"), side.Name))
	}
}

// ambiguous returns the names that scenarios of several files share.
func ambiguous(sides ...[]sim.Result) map[string]bool {
	shared := map[string]bool{}
	for _, runs := range sides {
		files := map[string]string{}
		for _, r := range runs {
			files[r.Name] = cmp.Or(files[r.Name], r.File)
			shared[r.Name] = shared[r.Name] || files[r.Name] != r.File
		}
	}
	return shared
}

func byScenario(runs []sim.Result, sharesName map[string]bool) (names []string, seeds map[string]map[int64]sim.Result) {
	seeds = map[string]map[int64]sim.Result{}
	for _, r := range runs {
		name := r.Name
		if sharesName[name] {
			name += " in " + r.File
		}
		if len(r.Autoscaler.Defects) > 0 {
			name += " with " + strings.Join(r.Autoscaler.Defects, " and ")
		}
		if seeds[name] == nil {
			names, seeds[name] = append(names, name), map[int64]sim.Result{}
		}
		seeds[name][r.Seed] = r
	}
	return names, seeds
}

func compareScenario(name string, pairs []pair) ScenarioChange {
	first := pairs[0]
	s := ScenarioChange{
		Name:     name,
		Verdicts: []VerdictChange{},
		Before:   differingIdentity(first.before.Autoscaler, first.after.Autoscaler) + beside(first.before),
		After:    differingIdentity(first.after.Autoscaler, first.before.Autoscaler) + beside(first.after),
	}
	var judged []pair
	for _, p := range pairs {
		if before, after := verdict(p.before), verdict(p.after); before != after {
			i := slices.IndexFunc(s.Verdicts, func(v VerdictChange) bool { return v.Before == before && v.After == after })
			if i < 0 {
				i, s.Verdicts = len(s.Verdicts), append(s.Verdicts, VerdictChange{Before: before, After: after})
			}
			s.Verdicts[i].Seeds = append(s.Verdicts[i].Seeds, p.before.Seed)
		}
		switch statuses := []sim.Status{p.before.Status, p.after.Status}; {
		case slices.Contains(statuses, sim.Error):
			s.Errors++
		case !slices.Contains(statuses, sim.Skipped):
			judged = append(judged, p)
		case p.before.Status != sim.Skipped:
			s.NowSkipped++
		}
	}
	s.Seeds, s.NewViolations, s.Figures = len(judged), newViolations(judged), figures(judged)
	s.NewHarm, s.PastLimits, s.judged = newHarm(judged), []PastLimit{}, judged
	s.NewlyForbidden = newlyForbidden(judged)
	return s
}

// differingIdentity names one side's. Two kinds differ in too many flags for a list of them to help.
func differingIdentity(a, other sim.Identity) string {
	words := []string{strings.TrimSpace(a.Kind + " " + a.Version)}
	for _, arg := range a.Args {
		if a.Kind != other.Kind || slices.Contains(other.Args, arg) {
			continue
		}
		if slices.Contains(a.IgnoredArgs, arg) {
			arg += " (ignored)"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

func violated(r sim.Result) []string { return slices.Sorted(slices.Values(r.Violated())) }

func verdict(r sim.Result) string {
	if names := append(slices.Sorted(slices.Values(r.Missed())), violated(r)...); len(names) > 0 {
		return fmt.Sprintf("%s (%s)", r.Status, strings.Join(names, ", "))
	}
	return string(r.Status)
}

// newViolations goes by counts, since a race that moves from one seed to another is not new.
func newViolations(pairs []pair) []NewViolation {
	found := map[string]NewViolation{}
	for _, p := range pairs {
		had := brokenPromises(p.before)
		for promise := range had {
			v := found[promise]
			v.Before++
			found[promise] = v
		}
		for promise, first := range brokenPromises(p.after) {
			v := found[promise]
			v.After++
			if _, old := had[promise]; !old && v.Invariant == "" {
				v.Invariant, v.Message, v.Reproduce = first.Invariant, first.Message, p.after.Reproduce
			}
			found[promise] = v
		}
	}
	worse := []NewViolation{}
	for _, promise := range slices.Sorted(maps.Keys(found)) {
		if v := found[promise]; v.After > v.Before {
			worse = append(worse, v)
		}
	}
	return worse
}

// brokenPromises returns the first violation of each invariant, and of each assertion.
func brokenPromises(r sim.Result) map[string]sim.Violation {
	first := map[string]sim.Violation{}
	for _, v := range slices.Backward(r.Violations) {
		first[v.Invariant+" "+v.Assertion] = v
	}
	return first
}

// Totals is what went wrong in all scenarios. Errors and NowSkipped count seeds.
type Totals struct{ NewHarm, NewViolations, NewlyForbidden, PastLimits, Errors, NowSkipped int }

// Totals adds up the scenarios.
func (c *Comparison) Totals() (t Totals) {
	for _, s := range c.Scenarios {
		t.NewViolations += len(s.NewViolations)
		t.NewlyForbidden += len(s.NewlyForbidden)
		t.NewHarm += len(s.NewHarm)
		t.PastLimits += len(s.PastLimits)
		t.Errors += s.Errors
		t.NowSkipped += s.NowSkipped
	}
	return t
}
