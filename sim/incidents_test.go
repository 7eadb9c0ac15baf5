package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/scenarios"
)

func TestASharedFunctionAloneIsNoResemblance(t *testing.T) {
	resembled := func(step scenarios.Step, fired int) []Incident {
		r := Result{
			Autoscaler: Identity{Kind: scenarios.KindKarpenter, Version: "1.14.0"},
			Steps:      []StepResult{{Fired: fired}},
			Violations: []Violation{{
				Invariant: "replace-before-delete", Callers: []Caller{{Function: "disruption.(*Queue).waitOrTerminate"}},
			}},
		}
		r.nameIncidents(&scenarios.Scenario{Cloud: scenarios.AWS, Timeline: []scenarios.Step{step}})
		return r.Violations[0].Resembles
	}
	throttle := scenarios.Step{APIFault: &scenarios.APIFault{Op: "kube.nodes.write", Effect: scenarios.EffectThrottle}}
	if like := resembled(throttle, 1); assert.Len(t, like, 1) {
		assert.Equal(t, "karpenter-pod-arrives-before-taint", like[0].Scenario)
	}
	assert.Empty(t, resembled(throttle, 0))
	elsewhere := &scenarios.APIFault{Op: "kube.nodeclaims.write", Effect: scenarios.EffectThrottle}
	assert.Empty(t, resembled(scenarios.Step{APIFault: elsewhere}, 1))
	if like := resembled(scenarios.Step{ReleaseImage: &scenarios.ReleaseImage{}}, 1); assert.Len(t, like, 1) {
		assert.Equal(t, "karpenter-drift-makes-no-room-for-held-pods", like[0].Scenario)
	}
	assert.Empty(t, resembled(scenarios.Step{Stockout: &scenarios.Stockout{}}, 1))
}

func TestAViolationResemblesOnlyTheBugsOfItsOwnProgram(t *testing.T) {
	karpenter := Identity{Name: "karpenter", Kind: scenarios.KindKarpenter, Version: "1.14.0"}
	other := Identity{Name: "other", Kind: scenarios.KindClusterAutoscaler, Version: "1.36.1"}
	throttle := scenarios.Step{APIFault: &scenarios.APIFault{Op: "kube.nodes.write", Effect: scenarios.EffectThrottle}}
	callers := []Caller{{Function: "disruption.(*Queue).waitOrTerminate"}}
	for _, programs := range [][]Identity{{karpenter, other}, {other, karpenter}} {
		r := Result{
			Autoscaler: programs[0], Alongside: programs[1:], Steps: []StepResult{{Fired: 1}},
			Violations: []Violation{
				{Invariant: "replace-before-delete", Program: "karpenter", Callers: callers},
				{Invariant: "replace-before-delete", Program: "other", Callers: callers},
			},
		}
		r.nameIncidents(&scenarios.Scenario{Cloud: scenarios.AWS, Timeline: []scenarios.Step{throttle}})
		assert.Len(t, r.Violations[0].Resembles, 1)
		assert.Empty(t, r.Violations[1].Resembles)
	}
}
