package shrink

import (
	"regexp"
	"slices"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

var numbers = regexp.MustCompile(`\b\d+\b`)

// warningsOf lists what the loader and the autoscaler warn of. Numbers are left out, so that a
// warning stays the same one while they are lowered.
func (s *shrinker) warningsOf(sc *scenarios.Scenario, ofLoader []scenariofile.Diagnostic) (warnings []string) {
	add := func(message string) { warnings = append(warnings, numbers.ReplaceAllString(message, "")) }
	for _, d := range ofLoader {
		add(d.Message)
	}
	if s.autoscaler == nil {
		return warnings
	}
	// A plan that fails makes the run fail too.
	if plan, err := autoscaler.PlanFor(s.autoscaler, sc); err == nil {
		for _, p := range plan.Warnings {
			add(p.Message)
		}
	}
	return warnings
}

// anyNew reports whether an edit has made a set-up that nobody would mean. Such a one often breaks
// the same invariant, through no fault of the autoscaler.
func (s *shrinker) anyNew(warnings []string) bool {
	return slices.ContainsFunc(warnings, func(w string) bool { return !slices.Contains(s.warnings, w) })
}
