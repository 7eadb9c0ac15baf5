package reference_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func corpus(t *testing.T) []*scenarios.Scenario {
	return slices.DeleteFunc(
		fixture.Corpus(t, ""),
		func(sc *scenarios.Scenario) bool { return sc.Autoscaler.Kind != scenarios.KindReference },
	)
}

func TestPassesTheCorpusUnlessItHasADefect(t *testing.T) {
	fixture.Slow(t)
	caught := map[string]bool{}
	for _, sc := range corpus(t) {
		t.Run(sc.Name, func(t *testing.T) {
			// A scenario can show a mistake of its own set-up, which it then knows of.
			if result := run(t, sc); result.Status != sim.Known {
				requirePassed(t, result)
			}
			for _, defect := range slices.Sorted(maps.Keys(sc.Catches)) {
				result := run(t, sc, defect)
				caught[defect] = assert.Subset(
					t,
					result.Violated(),
					sc.Catches[defect],
					"%s: %s\n%s",
					defect,
					result.Reason,
					story(result),
				)
			}
		})
	}
	for _, defect := range reference.Defects() {
		assert.True(t, caught[defect.Name], "no scenario catches %s", defect.Name)
	}
}

func TestNamesTheFlagsThatItIgnores(t *testing.T) {
	plan, err := autoscaler.PlanFor(reference.New(), fixture.Scenario(t, `
{cloud: aws, duration: 1h, groups: [{name: w, size: 1}],
 autoscaler: {args: [./cluster-autoscaler, --expander, least-waste, --scan-interval=1m]}}`))
	require.NoError(t, err)
	assert.Equal(t, autoscaler.Identity{
		Kind:        "reference",
		Args:        []string{"--expander=least-waste", "--scan-interval=1m", "--nodes=0:10:w"},
		IgnoredArgs: []string{"--expander=least-waste"},
	}, plan.Identity)
}

func TestReplacesDeadMembersAtTheMinimumWithoutThrashing(t *testing.T) {
	requirePassed(t, run(t, fixture.Scenario(t, `
cloud: clusterapi
duration: 3h
groups: [{name: w, size: 3, min: 3}]
autoscaler: {args: [--enforce-node-group-min-size]}
timeline: [{at: 1m, deleteNode: {node: newest, count: 100%, over: 3m}}]
assert: [{finally: groups.w.ready == 3 && groups.w.target == 3}]`)))
}

func TestAnUnknownDefectIsRefused(t *testing.T) {
	result := run(t, fixture.Corpus(t, scenarios.Magnum)[0], "typo")
	assert.Equal(t, sim.Error, result.Status)
	assert.Contains(t, result.Reason, `no defect "typo"`)
}

func TestACallForARecreatedServerChoosesItsHeir(t *testing.T) {
	requirePassed(t, run(t, fixture.Scenario(t, `
cloud: gce
duration: 30m
groups: [{name: w, size: 1}]
workloads: [{name: web, replicas: 1}]
autoscaler: {loop: false}
timeline:
  - {at: 1m, deleteServer: {node: w-0}}
  - {at: 20m, call: {deleteNodes: [w-0], expect: ok}}
assert:
  - {always: workloads.web.running == 1, from: 15m, until: 19m}
  - finally: groups.w.target == 0`)))
}

func TestWaitsForASlowControllerBeforeItShrinksAgain(t *testing.T) {
	requirePassed(t, run(t, fixture.Scenario(t, `
cloud: clusterapi
duration: 30m
groups: [{name: w, size: 4, kind: MachineSet, victim: oldest}]
model: {clusterapi.machineSetDelay: 1m}
autoscaler: {loop: false}
timeline:
  - {at: 1m, call: {deleteNodes: [w-3], expect: ok}}
  - {at: 1m10s, call: {deleteNodes: [w-2], retries: 9, expect: ok}}
assert:
  - finally: groups.w.target == 2 && nodes["w-0"].ready && nodes["w-1"].ready`)))
}
