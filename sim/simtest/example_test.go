package simtest_test

// These examples are tests, since a run needs a *testing.T. docs/go-test.md shows them.

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/explore"
	"github.com/simrun/simrun/sim/simtest"
)

var autoscaler = reference.New()

func TestScenarios(t *testing.T) {
	simtest.Run(t, autoscaler, "testdata/scenarios")
	simtest.Run(t, autoscaler, "builtin:clusterapi-delete-twice")
}

func TestOneDrainAtATime(t *testing.T) {
	simtest.Run(t, autoscaler, "testdata/scenarios", invariants.Custom{
		Name: "one-drain-at-a-time",
		Check: func(v invariants.View) error {
			for name, group := range v.Groups() {
				if group.Marked > 1 {
					return fmt.Errorf("%d nodes of %s are marked at once", group.Marked, name)
				}
			}
			return nil
		},
	})
}

func TestTranscripts(t *testing.T) {
	simtest.Golden(t, autoscaler, "testdata/scenarios")
}

func TestCost(t *testing.T) {
	sc := simtest.Parse(t, `{cloud: clusterapi, duration: 1h, groups: [{name: idle, size: 3, price: 1}]}`)
	if r := sim.Run(t.Context(), t, sc, autoscaler, sim.Options{}); r.Status != sim.Passed || r.Figures.Cost > 1 {
		t.Errorf("%s, with the figures %+v", r.Status, r.Figures)
	}
}

func TestAnyCalls(t *testing.T) {
	simtest.Check(t, autoscaler, explore.Scenarios(explore.Options{Cloud: scenarios.ClusterAPI, Drive: explore.ByCalls}))
}

func TestAnyBurst(t *testing.T) {
	simtest.Check(t, autoscaler, rapid.Custom(func(t *rapid.T) *scenarios.Scenario {
		return simtest.Parse(t, fmt.Sprintf(`
cloud: clusterapi
duration: 20m
groups: [{name: workers, size: 1, max: 10}]
workloads: [{name: web, replicas: %d}]
assert: [finally: workloads.web.pending == 0]
`, rapid.IntRange(1, 40).Draw(t, "replicas")))
	}))
}

func TestPastAKnownBug(t *testing.T) {
	all := explore.Scenarios(explore.Options{Cloud: scenarios.ClusterAPI, Drive: explore.ByCalls})
	simtest.Check(t, autoscaler, rapid.Map(all, func(sc *scenarios.Scenario) *scenarios.Scenario {
		sc.Invariants = map[string]scenarios.InvariantSettings{"intended-count": {Off: true}}
		return sc
	}))
}
