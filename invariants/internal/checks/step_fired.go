package checks

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
)

// StepFired judges the scenario, and comes last.
var StepFired = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    judge.StepFired,
		Promise: "Every step that is not optional changes an answer or the world.",
		Fixed:   true,
	},
	Scope: judge.WholeRun,
	Start: always(checkStepFired),
}

func checkStepFired(check *judge.Check) {
	check.AtEnd = func() {
		for _, s := range check.World.Steps {
			check.Judged = check.Judged || !s.Optional
			if complaint := s.Idle(); complaint != "" {
				check.Report(judge.Violation{Line: s.Line, Message: complaint})
			}
		}
	}
}
