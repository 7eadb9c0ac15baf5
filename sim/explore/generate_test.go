package explore_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/escalator"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim/explore"
)

func requireSurvivesAFile(t *testing.T, sc *scenarios.Scenario) {
	t.Helper()
	text := fixture.Text(t, sc)
	place := cmp.FilterPath(
		func(p cmp.Path) bool { return p.Last().String() == ".Line" || p.Last().String() == ".File" },
		cmp.Ignore(),
	)
	require.Empty(t, cmp.Diff(sc, fixture.Scenario(t, text), place, cmpopts.EquateEmpty()), text)
}

var poolVerbs = []string{"recommendRebalance", "releaseImage", "scheduleRetirement", "setPrice"}

func TestScenariosAreValidAndUseEveryVerb(t *testing.T) {
	for _, cloud := range registry.Catalog().Clouds {
		t.Run(cloud.Name, func(t *testing.T) {
			generator := explore.Scenarios(explore.Options{Cloud: cloud.Name, Drive: explore.ByBoth})
			used := map[string]bool{}
			for seed := range 150 {
				sc := generator.Example(seed)
				requireSurvivesAFile(t, sc)
				_, err := autoscaler.PlanFor(reference.New(), sc)
				require.NoError(t, err, fixture.Text(t, sc))
				for _, step := range sc.Timeline {
					used[step.Verb()] = true
				}
			}
			for _, verb := range scenariofile.Verbs() {
				assert.Equal(
					t,
					!slices.Contains(poolVerbs, verb.Name) && (verb.Name != "detachServer" || cloud.Detaches),
					used[verb.Name],
					"whether %s is generated",
					verb.Name,
				)
			}
		})
	}
}

func TestOnlyWritesConflict(t *testing.T) {
	generator, conflicts := explore.Scenarios(explore.Options{Cloud: scenarios.AWS}), 0
	for seed := range 300 {
		for _, step := range generator.Example(seed).Timeline {
			if f := step.APIFault; f != nil && f.Effect == scenarios.EffectConflict {
				conflicts++
				assert.Regexp(t, `\.(write|create)$`, f.Op)
			}
		}
	}
	assert.Positive(t, conflicts)
}

func TestEscalatorTakesItsGeneratedSettings(t *testing.T) {
	generator := explore.Scenarios(explore.Options{Kind: scenarios.KindEscalator})
	for seed := range 50 {
		sc := generator.Example(seed)
		requireSurvivesAFile(t, sc)
		_, err := autoscaler.PlanFor(escalator.New(), sc)
		require.NoError(t, err, fixture.Text(t, sc))
	}
}

func TestAroundKeepsTheClusterAndTheAutoscaler(t *testing.T) {
	for _, base := range fixture.Corpus(t, "") {
		before := fixture.Text(t, base)
		for seed := range 3 {
			sc := explore.Scenarios(explore.Options{Around: base}).Example(seed)
			requireSurvivesAFile(t, sc)
			assert.Equal(t, base.Groups, sc.Groups, base.Name)
			assert.Equal(t, base.Workloads, sc.Workloads, base.Name)
			assert.Equal(t, base.Autoscaler, sc.Autoscaler, base.Name)
			assert.Empty(t, sc.Assert, base.Name)
		}
		assert.Equal(t, before, fixture.Text(t, base), "the base was changed")
	}
}

func TestDriveDecidesWhetherThereAreCalls(t *testing.T) {
	calls := func(s scenarios.Step) bool { return s.Call != nil }
	for seed := range 50 {
		sc := explore.Scenarios(explore.Options{}).Example(seed)
		assert.True(t, sc.Autoscaler.Loop)
		assert.False(t, slices.ContainsFunc(sc.Timeline, calls))

		sc = explore.Scenarios(explore.Options{Drive: explore.ByCalls}).Example(seed)
		assert.False(t, sc.Autoscaler.Loop)
		assert.True(t, slices.ContainsFunc(sc.Timeline, calls))
	}
}

func TestStepsAimAtTheOperationsThatAreMade(t *testing.T) {
	generator := explore.Scenarios(
		explore.Options{Cloud: scenarios.AWS, Ops: []string{"aws.CreateFleet", "magnum.resize"}},
	)
	var all strings.Builder
	for seed := range 100 {
		all.WriteString(fixture.Text(t, generator.Example(seed)))
	}
	for _, aim := range []string{"before: aws.CreateFleet", "after: aws.CreateFleet", "op: aws.CreateFleet"} {
		assert.Contains(t, all.String(), aim)
	}
	assert.NotContains(t, all.String(), "magnum.resize")
}

func TestKarpentersScenariosAreValidAndEditTheirPools(t *testing.T) {
	generator := explore.Scenarios(explore.Options{Kind: scenarios.KindKarpenter})
	used := map[string]bool{}
	for seed := range 300 {
		sc := generator.Example(seed)
		requireSurvivesAFile(t, sc)
		for _, step := range sc.Timeline {
			used[step.Verb()] = true
			used["a pool's patch"] = used["a pool's patch"] || step.Patch != nil && step.Patch.Object == scenarios.ObjectGroup
		}
	}
	for _, verb := range slices.Concat(poolVerbs, []string{"a pool's patch", "reclaim"}) {
		assert.True(t, used[verb], verb)
	}
	assert.False(t, used["resize"] || used["rollout"], used)
}

func TestClusterAutoscalerMeetsEveryWayToStateAType(t *testing.T) {
	generator := explore.Scenarios(explore.Options{Cloud: scenarios.AWS, Kind: scenarios.KindClusterAutoscaler})
	ways := map[string]bool{}
	for seed := range 60 {
		sc := generator.Example(seed)
		requireSurvivesAFile(t, sc)
		ways[sc.Model["aws.typeStatedBy"]] = true
	}
	assert.Len(t, ways, 4)
}
