package registry_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
	_ "github.com/simrun/simrun/invariants"             // The invariants that a scenario can name.
	_ "github.com/simrun/simrun/providers/fake/builtin" // The clouds that a scenario can name.
	"github.com/simrun/simrun/scenarios"
)

func TestEveryCloudThatHasANameIsBuiltIn(t *testing.T) {
	var names []string
	for _, cloud := range registry.Catalog().Clouds {
		names = append(names, cloud.Name)
	}
	assert.Equal(t, []string{scenarios.AWS, scenarios.Azure, scenarios.ClusterAPI, scenarios.GCE, scenarios.Magnum}, names)
}

func TestAnAssertionsMistakeIsToldWithTheOthers(t *testing.T) {
	_, _, err := scenariofile.Load("test.yaml", []byte(`
cloud: aws
duration: 1h
groups: [{name: workers, size: 4}]
sed: 2
assert: [always: groups.workers.redy > 0, {}]`), registry.Catalog())
	require.ErrorContains(t, err, `did you mean "seed"?`)
	require.ErrorContains(t, err, `did you mean "ready"?`)
	require.NotContains(t, err.Error(), "Syntax error")
}

// The manual leaves the switches to "simrun list switches".
func TestEverySwitchSaysWhatItMeans(t *testing.T) {
	for _, cloud := range registry.Catalog().Clouds {
		for _, s := range cloud.Switches {
			assert.NotEmpty(t, s.Doc, s.Name)
			assert.NotEmpty(t, s.Default, s.Name)
		}
	}
}

func TestACloudGoesByAnyOfItsNames(t *testing.T) {
	for word, want := range map[string]string{"AWS": scenarios.AWS, "CAPI": scenarios.ClusterAPI, "gcp": scenarios.GCE, "openstack": scenarios.Magnum} {
		found, err := registry.Catalog().FindCloud(" " + word)
		require.NoError(t, err)
		assert.Equal(t, want, found.Name)
	}
	_, err := registry.Catalog().FindCloud("Magnun")
	assert.EqualError(t, err, `unknown cloud "Magnun"; did you mean "magnum"?`)
}
