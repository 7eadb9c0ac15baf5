package importer

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func TestAKarpenterClusterKeepsItsPoolsAndTheirNodes(t *testing.T) {
	file, err := os.Open("testdata/karpenter.yaml")
	require.NoError(t, err)
	defer file.Close()
	var dump Dump
	require.NoError(t, dump.Read(file))
	imported, err := dump.Import(Options{})
	require.NoError(t, err)
	text, err := imported.YAML()
	require.NoError(t, err)
	assert.NotContains(t, string(text), "private-")

	sc := fixture.Scenario(t, string(text)+"assert: [always: workloads.web.ready == 3]\n")
	assert.Equal(t, scenarios.KindKarpenter, sc.Autoscaler.Kind)
	assert.Equal(
		t,
		map[string]string{"INTERRUPTION_QUEUE": "interruptions", "BATCH_MAX_DURATION": "20s"},
		sc.Autoscaler.Env,
	)
	assert.Equal(t, []scenarios.FirstNodes{
		{InstanceType: "m5.xlarge", Zone: "a", Spot: true, Count: 2},
		{InstanceType: "m99i.xlarge", Zone: "b", Spot: true, Count: 1},
	}, sc.Groups[0].FirstNodes)
	assert.False(t, sc.Groups[1].Managed)
	require.Len(t, sc.InstanceTypes, 1)
	assert.Equal(t, "m99i.xlarge", sc.InstanceTypes[0].Name)
	r := sim.Run(t.Context(), t, sc, sim.None(), sim.Options{})
	assert.Equal(t, sim.Passed, r.Status, r.Reason)
}
