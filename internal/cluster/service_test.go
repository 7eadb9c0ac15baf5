package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestAWaitCountsFromThePodsDeath(t *testing.T) {
	c := newCluster(2, web(2, 1000))
	c.wait(time.Minute)
	c.Destroy(c.server(0))
	c.wait(time.Hour)
	// The Node goes after 55 s, its pods 50 s later, and the new one is ready after 10 s more.
	require.Equal(t, world.Service{LeastServing: 1, Short: 115 * time.Second}, c.Service(c.web))
	require.Equal(t, 105*time.Second, c.PodWait().Longest)
	require.Equal(t, []int{1, 0}, []int{c.web.Killed, c.web.Evicted})
}

func TestAShrinkingWorkloadDropsCrowdedPodsBeforeTheNewest(t *testing.T) {
	for order, want := range map[string][]int{"ranked": {2, 1}, "newest": {3, 0}} {
		c := newCluster(1, web(3, 1000))
		c.Model = modelWith("kube.scaleInOrder", order)
		c.Launch(c.g, "a", c.identity())
		c.wait(5 * time.Minute)
		c.ScaleWorkload(c.web, 4)
		c.wait(time.Minute)
		c.ScaleWorkload(c.web, 3)
		c.wait(time.Minute)
		require.Equal(t, want, c.podsPerNode(), order)
	}
}

func modelWith(name, value string) catalog.Model {
	return catalog.ModelOf(&scenarios.Scenario{Model: map[string]string{name: value}})
}
