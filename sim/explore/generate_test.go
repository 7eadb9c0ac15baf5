package explore_test

import (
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
			for seed := range 300 {
				sc := generator.Example(seed)
				requireSurvivesAFile(t, sc)
				_, err := reference.New().Plan(sc)
				require.NoError(t, err, marshal(t, sc))
				for _, step := range sc.Timeline {
					used[step.Verb()] = true
				}
			}
			for _, verb := range scenarios.Verbs() {
				assert.True(t, used[verb.Name], "%s is never generated", verb.Name)
			}
		})
	}
}

func TestEscalatorTakesItsGeneratedSettings(t *testing.T) {
	generator := explore.Scenarios(explore.Options{Kind: scenarios.KindEscalator})
	for seed := range 200 {
		sc := generator.Example(seed)
		requireSurvivesAFile(t, sc)
		_, err := escalator.New().Plan(sc)
		require.NoError(t, err, marshal(t, sc))
	}
}
