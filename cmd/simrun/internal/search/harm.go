package search

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/sim"
)

// harmsOf describes the first harm of each goal. An outage of a hundred workloads is one finding.
func harmsOf(cloud string, r sim.Result) (symptoms []Symptom) {
	for _, goal := range r.Missed() {
		h := r.Harm[slices.IndexFunc(r.Harm, func(h sim.Harm) bool { return h.Goal == goal })]
		symptoms = append(symptoms, Symptom{Cloud: cloud, Invariant: goal, Wording: h.Workload + h.Group})
	}
	return symptoms
}

// dropNeedlessSteps shrinks a run that missed one of the owner's goals or assertions. Those were written for
// this cluster and its own steps, so only generated steps may go.
func (s *Search) dropNeedlessSteps(ctx context.Context, e *Example) {
	for i := len(e.Scenario.Timeline) - 1; i >= 0 && e.ShrinkRuns < s.ShrinkRuns && !s.late(); i-- {
		if s.Subjects[0].Written(e.Scenario.Timeline[i]) {
			continue
		}
		fewer := &Example{Symptom: Symptom{Cloud: e.Symptom.Cloud}, Scenario: scenariofile.Clone(e.Scenario)}
		fewer.Scenario.Timeline = slices.Delete(fewer.Scenario.Timeline, i, i+1)
		fewer.Result, _ = s.withoutKnown(s.Run(ctx, Job{Scenario: fewer.Scenario, Study: autoscaler.Study{Brief: true}}))
		e.ShrinkRuns++
		if fewer.Result.Status != sim.Error && fewer.shows(e.Symptom) {
			e.Scenario, e.Result = fewer.Scenario, fewer.Result
		}
	}
	// A run that came to rest early is the whole run of a shorter scenario.
	if e.Result.Figures != nil {
		e.Scenario.Duration = time.Duration(e.Result.VirtualSeconds) * time.Second
	}
	e.Scenario.Description = fmt.Sprintf("The steps that it takes to miss %s: %s.", e.Symptom.Invariant, e.Symptom.Wording)
}
