package reference_test

import (
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func corpus(t *testing.T) (all []*scenarios.Scenario) {
	files, err := fs.Glob(scenarios.Corpus(), "*/*.yaml")
	require.NoError(t, err)
	for _, file := range files {
		data, err := fs.ReadFile(scenarios.Corpus(), file)
		require.NoError(t, err)
		loaded, _, err := scenarios.Load(file, data, catalogue())
		require.NoError(t, err)
		all = append(all, loaded...)
	}
	return slices.DeleteFunc(all, func(sc *scenarios.Scenario) bool { return sc.Autoscaler.Kind != scenarios.KindReference })
}

func TestPassesTheCorpusUnlessItHasADefect(t *testing.T) {
	caught := map[string]bool{}
	for _, sc := range corpus(t) {
		t.Run(sc.Name, func(t *testing.T) {
			requirePassed(t, run(t, sc))
			for _, defect := range slices.Sorted(maps.Keys(sc.Catches)) {
				result := run(t, sc, defect)
				var violated []string
				for _, v := range result.Violations {
					violated = append(violated, v.Invariant)
				}
				caught[defect] = assert.Subset(t, violated, sc.Catches[defect], "%s: %s\n%s", defect, result.Reason, story(result))
			}
		})
	}
	for _, defect := range reference.Defects() {
		assert.True(t, caught[defect.Name], "no scenario catches %s", defect.Name)
	}
}

func TestNamesTheFlagsThatItIgnores(t *testing.T) {
	plan, err := reference.New().Plan(load(t, `
{version: 1, cloud: aws, duration: 1h, groups: [{name: w, size: 1}],
 autoscaler: {args: [./cluster-autoscaler, --expander, least-waste, --scan-interval=1m]}}`))
	require.NoError(t, err)
	assert.Equal(t, sim.Identity{
		Kind:        "reference",
		Args:        []string{"--expander=least-waste", "--scan-interval=1m", "--nodes=0:10:w"},
		IgnoredArgs: []string{"--expander=least-waste"},
	}, plan.Identity)
}

func TestReplacesDeadMembersAtTheMinimumWithoutThrashing(t *testing.T) {
	requirePassed(t, run(t, load(t, `
version: 1
cloud: clusterapi
duration: 3h
groups: [{name: w, size: 3, min: 3}]
autoscaler: {args: [--enforce-node-group-min-size]}
timeline: [{at: 1m, deleteNode: {node: newest, count: 100%, over: 3m}}]
assert: [{finally: groups.w.ready == 3 && groups.w.target == 3}]`)))
}

func TestRunRefusesBadSettings(t *testing.T) {
	assert.ErrorContains(t, reference.Run(t.Context(), nil, nil, nil, nil), "--cloud-provider")
	assert.ErrorContains(t, reference.Run(t.Context(), []string{"--cloud-provider=aws"}, []string{"typo"}, nil, nil), `no defect "typo"`)
}

func TestACallForARecreatedServerChoosesItsHeir(t *testing.T) {
	requirePassed(t, run(t, load(t, `
version: 1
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
	requirePassed(t, run(t, load(t, `
version: 1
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
