package cluster_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func groupIn(name, zone string, size int) scenarios.Group {
	g := scenariofile.DefaultGroup(name, size)
	g.Zones = []string{zone}
	return g
}

func clusterOf(groups []scenarios.Group, workloads ...scenarios.Workload) bench {
	naming := nodeshape.Naming{SpotKey: "eks.amazonaws.com/capacityType", SpotValue: "SPOT"}
	w := cluster.New(world.New(&scenarios.Scenario{Cloud: scenarios.AWS, Groups: groups, Workloads: workloads}, naming))
	for _, spec := range groups {
		g := w.AddGroup(spec)
		for i := range spec.Size {
			w.AddFirstServer(g, spec.Zones[0], world.Identity{NodeName: spec.Name + strconv.Itoa(i)})
		}
	}
	w.Start()
	return bench{Cluster: w, g: w.Groups[0], web: w.Workload("web")}
}

func (c bench) podsPerGroup() (counts []int) {
	for _, g := range c.Groups {
		pods := 0
		for _, s := range g.Servers {
			if s.Node != nil {
				pods += len(s.Node.Pods)
			}
		}
		counts = append(counts, pods)
	}
	return counts
}

func TestExtendedResourcesAndThePodLimitBoundANode(t *testing.T) {
	gpu, small := groupIn("gpu", "a", 1), groupIn("small", "a", 1)
	gpu.Resources, small.Resources = map[string]int{"a.b/gpu": 5, "a.b/unused": 1}, map[string]int{"pods": 3}
	c := clusterOf([]scenarios.Group{gpu, small},
		scenarios.Workload{Name: "web", Replicas: 3, Resources: map[string]int{"a.b/gpu": 2}},
		scenarios.Workload{Name: "tiny", Replicas: 4, Group: "small"})
	require.Equal(t, []int{2, 3}, c.podsPerGroup())
	require.Equal(t, 2, c.Pending)
}

func TestASelectorSeesSpotAndTheInstanceType(t *testing.T) {
	spot := groupIn("spot", "b", 1)
	spot.Spot, spot.InstanceType = true, "m5.large"
	for key, value := range map[string]string{
		"eks.amazonaws.com/capacityType": "SPOT", "node.kubernetes.io/instance-type": "m5.large", "topology.kubernetes.io/zone": "b",
	} {
		c := clusterOf(
			[]scenarios.Group{groupIn("plain", "a", 1), spot},
			scenarios.Workload{Name: "web", Replicas: 2, NodeSelector: map[string]string{key: value}},
		)
		require.Equal(t, []int{0, 2}, c.podsPerGroup(), key)
	}
}

func TestAFullZoneHoldsBackTheOthersUntilItsNodesAreGone(t *testing.T) {
	for skew, want := range map[scenarios.Skew][]int{1: {2, 1}, 2: {3, 1}} {
		c := clusterOf(
			[]scenarios.Group{groupIn("workers", "a", 5), groupIn("b", "b", 1)},
			scenarios.Workload{Name: "web", Replicas: 5, CPU: 3000, Spread: skew},
		)
		require.Equal(t, want, c.podsPerGroup())
		c.RemoveNode(c.Node("b0"))
		c.wait(time.Second)
		require.Equal(t, []int{4, 0}, c.podsPerGroup(), "a zone with no Node does not count")
	}
}

func TestHigherPriorityGoesFirst(t *testing.T) {
	c := newCluster(1, web(1, 3000), scenarios.Workload{Name: "urgent", Replicas: 1, CPU: 3000, Priority: 1})
	require.Equal(t, []int{0, 1}, []int{c.web.Running, c.Workload("urgent").Running})
}

func TestPreemptionTakesTheLowestAndKeepsTheRoom(t *testing.T) {
	c := newCluster(2,
		scenarios.Workload{Name: "middle", Replicas: 1, CPU: 4000, Priority: 5},
		scenarios.Workload{Name: "low", Replicas: 3, CPU: 1000, Priority: -1},
		scenarios.Workload{Name: "web", CPU: 3000, Priority: 10})
	c.ScaleWorkload(c.web, 1)
	c.wait(time.Second)
	low := c.Workload("low")
	require.Same(t, c.server(1).Node, c.web.Queue[0].Nominated)
	require.Equal(t, []int{1, 2}, []int{low.Running, low.Pending}, "two go, and no replacement takes the free core")
	c.wait(time.Minute)
	require.Equal(t, []int{1, 1, 1, 0}, []int{c.web.Running, c.Workload("middle").Running, low.Running, low.Evicted})
}

func TestANomineeLooksElsewhereWhenItsNodeIsTainted(t *testing.T) {
	c := newCluster(
		2,
		scenarios.Workload{Name: "low", Replicas: 2, CPU: 3000},
		scenarios.Workload{Name: "web", CPU: 3000, Priority: 1},
	)
	c.ScaleWorkload(c.web, 1)
	c.wait(time.Second)
	c.taint(0, world.NoSchedule)
	c.wait(time.Minute)
	require.Same(t, c.web, c.server(1).Node.Pods[0].Workload)
}

func TestEqualsDoNotPreempt(t *testing.T) {
	c := newCluster(1, scenarios.Workload{Name: "other", Replicas: 1, CPU: 3000}, web(0, 3000))
	c.ScaleWorkload(c.web, 1)
	c.wait(time.Minute)
	require.Equal(t, 1, c.web.Pending)
}

func TestStartOnPlacesTheLargestFirstAndTiesNothing(t *testing.T) {
	c := clusterOf([]scenarios.Group{groupIn("workers", "a", 2), groupIn("spare", "a", 2)},
		scenarios.Workload{Name: "small", Replicas: 4, CPU: 1000, StartOn: map[string]int{"workers": 4}},
		scenarios.Workload{Name: "web", Replicas: 1, CPU: 4000, StartOn: map[string]int{"workers": 1}})
	require.Equal(t, []int{5, 0}, c.podsPerGroup())
	c.DeletePod(c.server(1).Node.Pods[0], 0)
	c.wait(time.Second)
	require.Equal(t, []int{4, 1}, c.podsPerGroup())
}

func TestUsageCountsFromLaunchToDestruction(t *testing.T) {
	priced := groupIn("workers", "a", 2)
	priced.Price = 0.5
	c := clusterOf([]scenarios.Group{priced}, web(1, 1000))
	c.wait(time.Hour)
	c.Launch(c.g, "a", c.identity())
	c.Evict(c.server(0).Node.Pods[0], 0)
	c.wait(time.Hour)
	c.Destroy(c.server(0))
	c.wait(time.Hour)
	require.Equal(t, world.Usage{NodeHours: 7, Cost: 3.5, Evictions: 1}, c.Usage())
}

func TestPodWaitCountsThoseThatNeverRan(t *testing.T) {
	c := newCluster(
		1,
		web(1, 100),
		scenarios.Workload{Name: "huge", CPU: 9000},
		scenarios.Workload{Name: "logs", DaemonSet: true},
	)
	require.Zero(t, c.PodWait())
	c.ScaleWorkload(c.web, 19)
	c.ScaleWorkload(c.Workload("huge"), 2)
	c.wait(time.Minute)
	c.ScaleWorkload(c.Workload("huge"), 1)
	c.wait(time.Minute)
	require.Equal(
		t,
		world.PodWait{Pods: 20, Mean: 9 * time.Second, Median: 0, P95: time.Minute, Longest: 2 * time.Minute},
		c.PodWait(),
	)
}
