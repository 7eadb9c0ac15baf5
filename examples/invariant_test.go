package examples_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/simtest"
)

// noSecondEviction remembers, for each run, which pod of each workload the autoscaler has evicted.
var noSecondEviction = invariants.Custom{
	Name: "no-second-eviction",
	Start: func() invariants.Watcher {
		evicted := map[string]string{}
		return invariants.Watcher{Change: func(_ invariants.View, c invariants.Change) error {
			if c.Kind != invariants.PodEvicted || c.Cause.Actor != invariants.Autoscaler {
				return nil
			}
			if earlier := evicted[c.Workload]; earlier != "" {
				return fmt.Errorf("%s follows %s", c.Pod, earlier)
			}
			evicted[c.Workload] = c.Pod
			return nil
		}}
	},
}

const idleCluster = `
cloud: aws
duration: 1h
groups: [{name: workers, size: 4, min: 1}]
workloads: [{name: web, replicas: 4, cpu: 100m}]
`

func TestAnInvariantWithAMemory(t *testing.T) {
	options := sim.Options{Invariants: []invariants.Custom{noSecondEviction}}
	result := sim.Run(t.Context(), t, simtest.Parse(t, idleCluster), reference.New(), options)
	require.Equal(t, []string{"no-second-eviction"}, result.Violated())
}
