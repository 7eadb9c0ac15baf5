package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/shrink"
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
	// Invariant is the one that was violated, the goal that was missed, or "error" for a run that the harness
	// could not judge.
	Invariant string `json:"invariant"`
	// Wording tells one crash or error from another, missed deadlines by the error that was logged, and harm
	// by who suffered it.
	Wording string `json:"wording,omitempty"`
	// Callers names the functions that sent the request at fault, innermost first.
	Callers string `json:"callers,omitempty"`
}

const noCrash = "no-crash"

var particulars = regexp.MustCompile(`[\w./:-]*[\d-][\w./:-]*|"[^"]*"`)

// wording is the start of a message, without its names and numbers.
func wording(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return fmt.Sprintf("%.80s", particulars.ReplaceAllString(line, "_"))
}

// SymptomOf describes a violation.
func SymptomOf(cloud string, v sim.Violation) Symptom {
	s := Symptom{Cloud: cloud, Invariant: v.Invariant}
	switch {
	case v.Invariant == noCrash:
		s.Wording = wording(v.Message)
	case v.Invariant == judge.Assert:
		s.Wording = v.Assertion
	case len(v.Logged) > 0:
		s.Wording = strings.TrimPrefix(
			cmp.Or(logPlace.FindString(v.Logged[0].Text), wording(v.Logged[0].Text)),
			`"message":"`,
		)
	}
	s.Callers = signature(v.Callers)
	return s
}

// signature names the function that sent a request, and the first and last of the next package on the
// stack, which decided on it. Frames further out are those of the main loop.
func signature(callers []sim.Caller) string {
	var packages [][]string
	for i, caller := range callers {
		if i == 0 || path.Dir(caller.File) != path.Dir(callers[i-1].File) {
			packages = append(packages, nil)
		}
		function := source.Enclosing(caller.Function)
		last := &packages[len(packages)-1]
		*last = append(*last, function[strings.LastIndexByte(function, '.')+1:])
	}
	if len(packages) < 2 {
		return strings.Join(slices.Compact(slices.Concat(packages...)), " < ")
	}
	decider := packages[1]
	return strings.Join(slices.Compact([]string{packages[0][0], decider[0], decider[len(decider)-1]}), " < ")
}

// logPlace matches the file that a line of a log is from, or the message of one in JSON. The rest of
// the line would tell apart what is one bug.
var logPlace = regexp.MustCompile(`^\w+\.go|"message":"[\w ]+`)

// symptomsOf leaves out what an earlier violation has likely brought about: one with the same callers,
// or one with none in the same group.
func symptomsOf(cloud string, violations []sim.Violation) (symptoms []Symptom) {
	for i, v := range violations {
		s := SymptomOf(cloud, v)
		follows := slices.ContainsFunc(violations[:i], func(earlier sim.Violation) bool {
			if s.Callers != "" {
				return SymptomOf(cloud, earlier).Callers == s.Callers
			}
			return earlier.Group == v.Group || earlier.Group == "" || v.Group == ""
		})
		if !follows && !slices.Contains(symptoms, s) {
			symptoms = append(symptoms, s)
		}
	}
	return symptoms
}

func (s Symptom) String() string {
	text := strings.TrimSpace(s.Cloud + " " + s.Invariant + " " + s.Wording)
	if s.Callers != "" {
		text += " from " + s.Callers
	}
	return text
}

// Name names a finding after the scenario that it came from, so that no other replaces its file.
func Name(sc *scenarios.Scenario, s Symptom) string {
	text, _ := scenariofile.Marshal(sc) // One that cannot be written is reported when it is saved.
	return fmt.Sprintf("%s-%s-%.3x", sc.Cloud, s.Invariant, sha256.Sum256(append(text, s.Callers...)))
}

// withoutKnown takes from a result the violations of known bugs, and reports whether there were any.
func (s *Search) withoutKnown(r sim.Result) (sim.Result, bool) {
	if r.Status == sim.Error {
		return r, false
	}
	before := len(r.Violations)
	var err error
	r.Violations, err = r.Unknown(s.Known)
	if err != nil {
		r.Status, r.Reason = sim.Error, err.Error()
	}
	if r.Status == sim.Failed && len(r.Violations) == 0 {
		r.Status, r.Reason = sim.Passed, ""
	}
	if len(r.Violations) < before {
		r.Harm = nil // It may well be the known bug's doing.
	}
	return r, len(r.Violations) < before
}

// weigh counts a trial, and shrinks it for each symptom that it is among the first to show.
func (s *Search) weigh(ctx context.Context, o *Outcome, t trial) error {
	o.Coverage.count(t)
	symptoms := append(symptomsOf(t.scenario.Cloud, t.result.Violations), harmsOf(t.scenario.Cloud, t.result)...)
	if t.result.Status == sim.Error {
		symptoms = []Symptom{{Cloud: t.scenario.Cloud, Invariant: string(sim.Error), Wording: wording(t.result.Reason)}}
	}
	for _, symptom := range symptoms {
		if o.Coverage.Symptoms.add(symptom.String(), 1) > s.Examples || s.First && len(o.Examples) > 0 {
			continue
		}
		e := &Example{Run: t.number, Symptom: symptom, Scenario: scenariofile.Clone(t.scenario), Result: t.result}
		e.Scenario.Name = Name(e.Scenario, symptom)
		if err := s.Found(e); err != nil {
			return err
		}
		if e.Result.Status != sim.Error && !s.late() {
			s.shrink(ctx, e)
		}
		novel := !slices.ContainsFunc(Findings(o.Examples), e.sameCause)
		o.Examples = append(o.Examples, e)
		if err := s.Shrunk(e, novel); err != nil {
			return err
		}
	}
	return nil
}

// Only returns the result without the other violations of the symptom's invariant, so that shrinking
// cannot slip from one bug to another.
func (s Symptom) Only(r sim.Result) sim.Result {
	r.Violations = slices.DeleteFunc(slices.Clone(r.Violations), func(v sim.Violation) bool {
		return v.Invariant == s.Invariant && SymptomOf(s.Cloud, v) != s
	})
	return r
}

func (s *Search) shrink(ctx context.Context, e *Example) {
	if e.Symptom.Invariant == judge.Assert || slices.Contains(harmsOf(e.Symptom.Cloud, e.Result), e.Symptom) {
		s.dropNeedlessSteps(ctx, e)
		return
	}
	study := autoscaler.Study{Brief: true, Suspect: e.Symptom.Callers != ""}
	run := func(sc *scenarios.Scenario) sim.Result {
		r, _ := s.withoutKnown(s.Run(ctx, Job{Scenario: sc, Study: study}))
		return e.Symptom.Only(r)
	}
	finding, err := shrink.Scenario(e.Scenario, run, shrink.Options{
		Invariant: e.Symptom.Invariant, Runs: s.ShrinkRuns, KeepCluster: s.Subjects[0].Around != nil,
		Autoscaler: s.Autoscaler(e.Scenario), Jobs: s.Jobs, Until: s.until,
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
	return e.Symptom == s || slices.Contains(harmsOf(e.Symptom.Cloud, e.Result), s) ||
		slices.ContainsFunc(e.Result.Violations, func(v sim.Violation) bool { return SymptomOf(e.Symptom.Cloud, v) == s })
}

// sameCause reports whether one of two shrunk examples shows the other's symptom, and both need the same faults.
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
		whole.Code = whole.Code.Merge(shard.Code)
		all = append(all, shard.Examples...)
	}
	slices.SortStableFunc(all, func(a, b *Example) int { return a.Run - b.Run })
	seen := map[Symptom]int{}
	for _, e := range all {
		seen[e.Symptom]++
		if seen[e.Symptom] <= examples {
			whole.Examples = append(whole.Examples, e)
		}
	}
	return whole
}
