package explore_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/escalator"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/explore"
)

var catalogue = func() scenarios.Catalogue {
	cat := sim.Catalogue()
	cat.Kinds = append(cat.Kinds, scenarios.KindReference, scenarios.KindEscalator, scenarios.KindClusterAutoscaler)
	cat.Defects = reference.Defects()
	return cat
}()

func load(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	loaded, _, err := scenarios.Load("test.yaml", []byte(text), catalogue)
	require.NoError(t, err, text)
	return loaded[0]
}

func marshal(t *testing.T, sc *scenarios.Scenario) string {
	t.Helper()
	data, err := scenarios.Marshal(sc)
	require.NoError(t, err)
	return string(data)
}

func requireSurvivesAFile(t *testing.T, sc *scenarios.Scenario) {
	t.Helper()
	text := marshal(t, sc)
	place := cmp.FilterPath(func(p cmp.Path) bool { return p.Last().String() == ".Line" || p.Last().String() == ".File" }, cmp.Ignore())
	require.Empty(t, cmp.Diff(sc, load(t, text), place, cmpopts.EquateEmpty()), text)
}

func TestScenariosAreValidAndUseEveryVerb(t *testing.T) {
	for _, cloud := range catalogue.Clouds {
		t.Run(cloud.Name, func(t *testing.T) {
			generator := explore.Scenarios(explore.Options{Cloud: cloud.Name, Drive: explore.ByBoth})
			used := map[string]bool{}
			for seed := range 150 {
				sc := generator.Example(seed)
				requireSurvivesAFile(t, sc)
				_, err := reference.New().Plan(sc)
				require.NoError(t, err, marshal(t, sc))
				for _, step := range sc.Timeline {
					used[step.Verb()] = true
				}
			}
			for _, verb := range scenarios.Verbs() {
				assert.Equal(t, verb.Name != "detachServer" || cloud.Detaches, used[verb.Name], "whether %s is generated", verb.Name)
			}
		})
	}
}

func TestEscalatorTakesItsGeneratedSettings(t *testing.T) {
	generator := explore.Scenarios(explore.Options{Kind: scenarios.KindEscalator})
	for seed := range 50 {
		sc := generator.Example(seed)
		requireSurvivesAFile(t, sc)
		_, err := escalator.New().Plan(sc)
		require.NoError(t, err, marshal(t, sc))
	}
}

func TestAroundKeepsTheClusterAndTheAutoscaler(t *testing.T) {
	files, err := fs.Glob(scenarios.Corpus(), "*/*.yaml")
	require.NoError(t, err)
	for _, file := range files {
		data, err := fs.ReadFile(scenarios.Corpus(), file)
		require.NoError(t, err)
		base := load(t, string(data))
		before := marshal(t, base)
		for seed := range 3 {
			sc := explore.Scenarios(explore.Options{Around: base}).Example(seed)
			requireSurvivesAFile(t, sc)
			assert.Equal(t, base.Groups, sc.Groups, file)
			assert.Equal(t, base.Workloads, sc.Workloads, file)
			assert.Equal(t, base.Autoscaler, sc.Autoscaler, file)
			assert.Empty(t, sc.Assert, file)
		}
		assert.Equal(t, before, marshal(t, base), "the base was changed")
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
	generator := explore.Scenarios(explore.Options{Cloud: scenarios.AWS, Ops: []string{"aws.CreateFleet", "magnum.resize"}})
	var all strings.Builder
	for seed := range 100 {
		all.WriteString(marshal(t, generator.Example(seed)))
	}
	for _, aim := range []string{"before: aws.CreateFleet", "after: aws.CreateFleet", "op: aws.CreateFleet"} {
		assert.Contains(t, all.String(), aim)
	}
	assert.NotContains(t, all.String(), "magnum.resize")
}
