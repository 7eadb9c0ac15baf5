package invariants

import (
	"testing"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

func TestDemandMetAgreesWithTheScheduler(t *testing.T) {
	gpus := func(offered int) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Groups[0].Resources = map[string]int{"a.b/gpu": offered}
			sc.Workloads[0].Replicas, sc.Workloads[0].Resources = 5, map[string]int{"a.b/gpu": 1}
		}
	}
	// The one node of zone b is full, and the zone of the first group is a pod ahead.
	spread := func(mostInB int) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			b := scenariofile.DefaultGroup("b", 1)
			b.Max, b.Labels = mostInB, map[string]string{"topology.kubernetes.io/zone": "b"}
			sc.Groups, sc.Workloads[0].Replicas, sc.Workloads[0].Spread = append(sc.Groups, b), 4, 1
		}
	}
	judgeAll(t, "demand-met",
		trial{"a new node has a GPU", "violated", gpus(1), twoHours},
		trial{"a new node has none", "idle", gpus(0), twoHours},
		trial{"the zone that is behind can grow", "violated", spread(2), twoHours},
		trial{"only the zone that is ahead can grow", "idle", spread(1), twoHours},
	)
}

func TestNoSurplusKnowsWhatHoldsANode(t *testing.T) {
	onePodEach := func(change func(*scenarios.Scenario, *autoscaler.Policy)) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, p *autoscaler.Policy) {
			sc.Workloads[0].Replicas, sc.Workloads[0].CPU = 4, 100
			change(sc, p)
		}
	}
	judgeAll(t, "no-surplus",
		trial{"nothing", "violated", onePodEach(func(*scenarios.Scenario, *autoscaler.Policy) {}), twoHours},
		trial{"an annotation", "idle", onePodEach(func(_ *scenarios.Scenario, p *autoscaler.Policy) {
			p.Unevictable = func(scenarios.Workload) bool { return true }
		}), twoHours},
		trial{"its GPUs are in use", "idle", onePodEach(func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Groups[0].Resources, sc.Workloads[0].Resources = map[string]int{"a.b/gpu": 2}, map[string]int{"a.b/gpu": 1}
		}), twoHours},
	)
}
