package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/explore"
)

func TestAnInProcessAutoscalerNamesItsCallers(t *testing.T) {
	sc := fixture.Corpus(t, "magnum-server-deleted")[0]
	sc.Autoscaler.Defects = []string{"magnum-empty-id"}
	callers := sim.Run(t.Context(), t, sc, reference.New(), sim.Options{}).Violations[0].Callers
	require.NotEmpty(t, callers)
	assert.Contains(t, callers[0].File, "providers/reference/internal/magnum/")
	assert.Contains(t, callers[len(callers)-1].File, "providers/reference/")
}

func TestABriefRunIsTheSameAsOneOfThatDuration(t *testing.T) {
	brief := autoscaler.Studied(reference.New(), autoscaler.Study{Brief: true})
	var whole, ran float64
	for seed := range 12 {
		sc := explore.Scenarios(explore.Options{Cloud: scenarios.AWS}).Example(seed)
		short := sim.Run(t.Context(), t, sc, brief, sim.Options{})
		whole, ran = whole+sc.Duration.Seconds(), ran+short.VirtualSeconds
		sc.Duration = time.Duration(short.VirtualSeconds) * time.Second
		plain := sim.Run(t.Context(), t, sc, reference.New(), sim.Options{})
		assert.Equal(t, plain.TraceHash, short.TraceHash, "seed %d", seed)
		assert.Equal(t, plain.Invariants, short.Invariants, "seed %d", seed)
	}
	assert.Less(t, ran, whole/2)
}

func TestABriefRunWaitsForADeadline(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 5h
groups: [{name: a, size: 1, max: 5}]
workloads: [{name: web, replicas: 1, cpu: 3}]
timeline: [{at: 5m, scaleWorkload: {name: web, replicas: 3}}]
invariants: {demand-met: {within: 2h}}
autoscaler: {args: [--scan-interval=4h]}
`)
	result := sim.Run(
		t.Context(),
		t,
		sc,
		autoscaler.Studied(reference.New(), autoscaler.Study{Brief: true}),
		sim.Options{},
	)
	assert.Greater(t, result.VirtualSeconds, (2 * time.Hour).Seconds())
}
