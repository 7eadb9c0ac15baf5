package search

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/knownbugs"
	"github.com/simrun/simrun/internal/scenariofile"
	"github.com/simrun/simrun/internal/shrink"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Example is one failing run.
type Example struct {
	// Run is its number in the whole exploration, from 0.
	Run     int     `json:"run"`
	Symptom Symptom `json:"symptom"`
	// Scenario is the smallest form of it so far, and Result that scenario's.
	Scenario *scenarios.Scenario `json:"-"`
	Result   sim.Result          `json:"result"`
	// ShrinkRuns is how many runs the shrinking took.
	ShrinkRuns int `json:"shrinkRuns"`
}

// Symptom is what can be said of a failure before it is shrunk.
type Symptom struct {
	Cloud string `json:"cloud"`
	// Invariant is the first that was violated, or "error" for a run that the harness could not judge.
	Invariant string `json:"invariant"`
	// Wording tells one crash or error from another.
	Wording string `json:"wording,omitempty"`
}

const noCrash = "no-crash"

var particulars = regexp.MustCompile(`[\w./:-]*[\d-][\w./:-]*|"[^"]*"`)

// wording is the start of a message, without its names and numbers.
func wording(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return fmt.Sprintf("%.80s", particulars.ReplaceAllString(line, "_"))
}

func symptomOf(cloud string, v sim.Violation) Symptom {
	s := Symptom{Cloud: cloud, Invariant: v.Invariant}
	if v.Invariant == noCrash {
		s.Wording = wording(v.Message)
	}
	return s
}

func (s Symptom) String() string {
	return strings.TrimSpace(s.Cloud + " " + s.Invariant + " " + s.Wording)
}

// Name names a finding after the scenario that it came from, so that no other replaces its file.
func Name(sc *scenarios.Scenario, invariant string) string {
	text, _ := scenariofile.Marshal(sc) // One that cannot be written is reported when it is saved.
	return fmt.Sprintf("%s-%s-%.3x", sc.Cloud, invariant, sha256.Sum256(text))
}

// withoutKnown takes from a result the violations of known bugs, and reports whether there were any.
func (s *Search) withoutKnown(r sim.Result) (sim.Result, bool) {
	if r.Status == sim.Error {
		return r, false
	}
	bugs, err := knownbugs.Of(s.Known, r.Autoscaler.Kind, r.Autoscaler.Version)
	if err != nil {
		r.Status, r.Reason = sim.Error, err.Error()
	}
	before := len(r.Violations)
	r.Violations = slices.DeleteFunc(r.Violations, func(v sim.Violation) bool {
		return bugs.Cover(knownbugs.Violation{Invariant: v.Invariant, Group: v.Group, Assertion: v.Assertion})
	})
	if r.Status == sim.Failed && len(r.Violations) == 0 {
		r.Status, r.Reason = sim.Passed, ""
	}
	return r, len(r.Violations) < before
}

// weigh counts a trial, and shrinks it if it is among the first with its symptom.
func (s *Search) weigh(ctx context.Context, o *Outcome, t trial) error {
	o.Coverage.count(t)
	e := &Example{Run: t.number, Scenario: t.scenario, Result: t.result}
	switch r := t.result; {
	case r.Status == sim.Error:
		e.Symptom = Symptom{Cloud: t.scenario.Cloud, Invariant: string(sim.Error), Wording: wording(r.Reason)}
	case len(r.Violations) > 0:
		e.Symptom = symptomOf(t.scenario.Cloud, r.Violations[0])
	default:
		return nil
	}
	if o.Coverage.Symptoms.add(e.Symptom.String(), 1) > s.Examples {
		return nil
	}
	e.Scenario.Name = Name(e.Scenario, e.Symptom.Invariant)
	if err := s.Found(e); err != nil {
		return err
	}
	if e.Result.Status != sim.Error {
		s.shrink(ctx, e)
	}
	novel := !slices.ContainsFunc(Findings(o.Examples), e.sameCause)
	o.Examples = append(o.Examples, e)
	return s.Shrunk(e, novel)
}

func (s *Search) shrink(ctx context.Context, e *Example) {
	run := func(sc *scenarios.Scenario) sim.Result {
		r := s.Run(ctx, sc, false)
		r.Violations = slices.DeleteFunc(r.Violations, func(v sim.Violation) bool {
			return v.Invariant == e.Symptom.Invariant && symptomOf(sc.Cloud, v) != e.Symptom
		})
		return r
	}
	finding, err := shrink.Scenario(e.Scenario, run, shrink.Options{
		Invariant: e.Symptom.Invariant, Runs: s.ShrinkRuns, KeepCluster: s.Subjects[0].Around != nil,
		Autoscaler: s.Autoscaler(e.Scenario),
	})
	switch {
	case err == nil:
		e.Scenario, e.Result, e.ShrinkRuns = finding.Scenario, finding.Result, finding.Runs
	case ctx.Err() == nil:
		e.Result.Status, e.Result.Reason = sim.Error, fmt.Sprintf(
			"it violated %s, but not when it was run again: %v",
			e.Symptom.Invariant,
			err,
		)
	}
}

// faults lists the verbs that the example needs, beside those that only give the autoscaler work.
func (e *Example) faults() []string {
	var verbs []string
	for _, step := range e.Scenario.Timeline {
		if step.ScaleWorkload == nil && step.Call == nil {
			verbs = append(verbs, step.Verb())
		}
	}
	slices.Sort(verbs)
	return slices.Compact(verbs)
}

func (e *Example) shows(s Symptom) bool {
	return e.Symptom == s ||
		slices.ContainsFunc(e.Result.Violations, func(v sim.Violation) bool { return symptomOf(e.Symptom.Cloud, v) == s })
}

// sameCause reports whether two shrunk examples need the same faults, and one shows the other's symptom.
func (e *Example) sameCause(other *Example) bool {
	if e.Result.Status == sim.Error || other.Result.Status == sim.Error {
		return e.Symptom == other.Symptom && e.Result.Status == other.Result.Status
	}
	return slices.Equal(e.faults(), other.faults()) && (e.shows(other.Symptom) || other.shows(e.Symptom))
}

// Findings returns the first example of each cause.
func Findings(examples []*Example) (findings []*Example) {
	for _, e := range examples {
		if !slices.ContainsFunc(findings, e.sameCause) {
			findings = append(findings, e)
		}
	}
	return findings
}

// Merge joins the outcomes of all shards into that of one unsharded search. The first examples of a
// symptom in the whole are each among the first in their own shard, so none is missing.
func Merge(shards []*Outcome, examples int) *Outcome {
	whole := &Outcome{}
	var all []*Example
	for _, shard := range shards {
		whole.Coverage.merge(shard.Coverage)
		all = append(all, shard.Examples...)
	}
	slices.SortFunc(all, func(a, b *Example) int { return a.Run - b.Run })
	seen := map[Symptom]int{}
	for _, e := range all {
		seen[e.Symptom]++
		if seen[e.Symptom] <= examples {
			whole.Examples = append(whole.Examples, e)
		}
	}
	return whole
}
