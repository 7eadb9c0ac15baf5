package simtest

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/shrink"
)

// Check is a rapid property: the autoscaler violates no invariant in any scenario from the generator,
// which is explore.Scenarios or your own. The flags -rapid.checks and -rapid.seed apply.
//
// A failing scenario is shrunk and saved as YAML under testdata/findings. Later runs replay the saved
// ones first, so commit them.
func Check(
	t *testing.T,
	autoscaler sim.Autoscaler,
	generator *rapid.Generator[*scenarios.Scenario],
	extra ...invariants.Custom,
) {
	t.Helper()
	folder := testdata(t, "findings")
	if saved, _ := filepath.Glob(filepath.Join(folder, "*.yaml")); len(saved) > 0 {
		Run(t, autoscaler, folder, extra...)
		if t.Failed() {
			t.FailNow()
		}
	}
	opts := sim.Options{Invariants: extra}
	s := &search{T: t}
	rapid.Check(s, func(t *rapid.T) {
		if s.failing == nil {
			sc := asFile(t, generator.Draw(t, "scenario"))
			s.record(sc, play(s.T, sc, autoscaler, opts))
		}
	})
	switch {
	case s.failing != nil && s.result.Status == sim.Error:
		t.Fatalf("a generated scenario could not be judged:\n\n%s\n%s", marshal(t, s.failing), tell(s.result))
	case s.failing != nil:
		s.report(
			folder,
			autoscaler,
			func(sc *scenarios.Scenario) sim.Result { return sim.Run(t.Context(), t, sc, autoscaler, opts) },
		)
	case s.skipped == s.runs:
		t.Fatalf("every generated scenario was skipped, so nothing was tested: %s", s.result.Reason)
	case s.skipped > 0:
		t.Logf("%d of %d generated scenarios were skipped", s.skipped, s.runs)
	}
}

// search keeps a failure from rapid, whose shrinking slides between invariants and stops by the
// wall clock, and whose saved draws do not outlast a change of the generator.
type search struct {
	*testing.T
	runs, skipped int
	failing       *scenarios.Scenario
	result        sim.Result
}

// Logf holds back rapid's word that all has passed, once that is not so or if nothing was tested.
func (s *search) Logf(format string, args ...any) {
	s.Helper()
	if s.failing == nil && s.skipped < s.runs {
		s.T.Logf(format, args...)
	}
}

func (s *search) record(sc *scenarios.Scenario, r sim.Result) {
	s.runs, s.result = s.runs+1, r
	switch r.Status {
	case sim.Hurt, sim.Failed, sim.Error:
		s.failing = sc
	case sim.Skipped:
		s.skipped++
	}
}

func (s *search) report(folder string, autoscaler sim.Autoscaler, run func(*scenarios.Scenario) sim.Result) {
	s.Helper()
	unexpected := s.unexpected()
	finding, err := shrink.Scenario(s.failing, run, shrink.Options{Invariant: unexpected, Autoscaler: autoscaler})
	if err != nil {
		// A provider's own goroutines can make a failure come and go.
		s.T.Logf("the scenario could not be shrunk: %v", err)
		finding = &shrink.Finding{Invariant: "unshrunk", Scenario: s.failing, Result: s.result}
	}
	finding.Scenario.Name = ""
	text := marshal(s, finding.Scenario)
	file := filepath.Join(folder, fmt.Sprintf("%s-%.4x.yaml", fileName(finding.Invariant), sha256.Sum256([]byte(text))))
	if err := atomicfile.WriteBytes(file, []byte(text)); err != nil {
		s.Errorf("the finding could not be saved: %v", err)
	}
	s.Fatalf(
		"generated scenario %d failed. From now on this test first replays %s:\n\n%s\n%s",
		s.runs,
		file,
		text,
		tell(finding.Result),
	)
}

// unexpected names a violated invariant that the scenario's known entries do not cover, if it has any.
func (s *search) unexpected() string {
	// The run has been judged, so its version has been matched once already.
	unknown, _ := s.result.Unknown(s.failing.Known)
	if len(unknown) > 0 && len(unknown) < len(s.result.Violations) {
		return unknown[0].Invariant
	}
	return ""
}

// asFile checks a generated scenario, so that only what a file can say is ever run.
func asFile(t rapid.TB, sc *scenarios.Scenario) *scenarios.Scenario {
	t.Helper()
	text := marshal(t, sc)
	loaded, _, err := scenariofile.Load("generated", []byte(text), registry.Catalog())
	if err != nil {
		t.Fatalf("the generator made a scenario that is not valid:\n\n%s\n%v", text, err)
	}
	return loaded[0]
}

func marshal(t rapid.TB, sc *scenarios.Scenario) string {
	t.Helper()
	data, err := scenariofile.Marshal(sc)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
