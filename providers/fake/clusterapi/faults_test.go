package clusterapi_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestALostServerLeavesAFailedMachine(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 3, before111, victim(scenarios.Oldest))
		c.Destroy("workers-1")
		require.Equal(t, workers(0, 1, 2), c.settled())
		require.NotEmpty(t, text(c.machine("workers-1"), "status", "failureMessage"))
		require.Nil(t, c.World.Server("workers-1").Node)
		c.scale(2)
		require.Equal(t, workers(0, 2), c.settled())
	}, scenarios.MachineDeployment, scenarios.MachineSet)
}

func TestAPoolReplacesALostServer(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 2)
		c.Destroy("workers-1")
		require.Equal(t, workers(0, 2), c.settled())
		require.Equal(t, 2, c.group.Count.Ready)
	}, scenarios.MachinePool, scenarios.MachinePoolWithoutMachines)
}

func TestAHealthCheckReplacesTheUnhealthy(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 3, model("healthCheck", "5m"))
	c.Destroy("workers-0")
	c.Begin(world.Fault{Kind: world.SilentKubelet, Server: c.World.Server("workers-1")})
	end := c.Begin(world.Fault{Kind: world.SilentKubelet, Server: c.World.Server("workers-2")})
	c.Wait(5 * time.Minute)
	end()
	require.Equal(t, workers(2, 3, 4), c.settled())
}

func TestAStockoutIsWaitedOut(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 1, before111)
		end := c.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity, Allow: 1})
		c.scale(3)
		require.Equal(t, workers(0, 1), c.settled())
		require.Equal(t, resourceOf[kind] != "machinepools", len(c.inPhase("Pending")) == 1)
		end()
		require.Equal(t, workers(0, 1, 2), c.settled())
		require.Equal(t, world.Autoscaler, c.World.Server("workers-2").Cause.Actor)
	})
}

func TestARefusedLaunchCanFailItsMachine(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 1, before111, model("launchFailsMachine", "true"), victim(scenarios.Oldest))
	end := c.Begin(world.Fault{Kind: world.Stockout, Reason: scenarios.Quota})
	c.scale(2)
	c.Wait(time.Minute)
	end()
	require.Equal(t, workers(0), c.settled())
	require.Contains(t, text(c.inPhase("Failed")[0], "status", "failureMessage"), "quota")
	c.scale(1)
	require.Equal(t, workers(0), c.settled())
	require.Len(t, c.list("machines"), 1)
}

func TestAServerThatNeverJoinsHasNoNodeRef(t *testing.T) {
	c := start(t, scenarios.MachineSet, 1, victim(scenarios.Oldest))
	c.Begin(world.Fault{Kind: world.NeverJoin})
	c.scale(2)
	require.Equal(t, workers(0, 1), c.settled())
	m := c.inPhase("Provisioned")[0]
	require.NotEmpty(t, text(m, "spec", "providerID"))
	require.NotContains(t, m.Object["status"], "nodeRef")
	c.scale(1)
	require.Equal(t, workers(0), c.settled())
}

func TestAZoneThatIsDownNeitherLaunchesNorDeletes(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		for _, fault := range []world.FaultKind{world.ZoneOutage, world.ZoneSplit} {
			c := start(
				t,
				kind,
				2,
				victim(scenarios.Oldest),
				func(sc *scenarios.Scenario) { sc.Groups[0].Zones = []string{"a", "b"} },
			)
			end := c.Begin(world.Fault{Kind: fault, Zone: "a"})
			c.scale(3)
			require.Equal(t, workers(0, 1, 2), c.settled())
			require.Equal(t, "b", c.World.Server("workers-2").Zone)
			c.scale(2)
			require.Equal(t, workers(0, 1, 2), c.settled())
			end()
			require.Equal(t, workers(1, 2), c.settled())
		}
	})
}

func TestARolloutReplacesOneAtATime(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 3, onePodEach(0))
		fewest, most, done := 3, 3, 0
		c.World.Observe(
			func(*world.Change) { fewest, most = min(fewest, c.group.Count.Ready), max(most, c.group.Count.Live) },
		)
		c.Do(func() { c.Cloud.Rollout(c.group, func() { done++ }) })
		c.Wait(10 * time.Minute)
		require.Equal(t, workers(3, 4, 5), c.settled())
		require.Equal(t, 1, done)
		if kind == scenarios.MachineDeployment {
			require.Equal(t, []int{3, 4}, []int{fewest, most})
			require.Len(t, c.list("machinesets"), 1)
		} else {
			require.Equal(t, []int{2, 3}, []int{fewest, most})
		}
		for _, began := range c.Changes(world.DeletionBegan) {
			require.False(t, began.Removal.Shrink)
			require.Equal(t, world.Cloud, began.Cause.Actor)
		}
	})
}

func TestADecrementInARolloutFallsOnTheOldSet(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 3, victim(scenarios.Oldest))
	c.Do(func() { c.Cloud.Rollout(c.group, func() {}) })
	c.Wait(4 * time.Minute)
	revisions := map[string]int{}
	for _, set := range c.list("machinesets") {
		revisions[set.GetAnnotations()["machinedeployment.clusters.x-k8s.io/revision"]] = number(&set, "spec", "replicas")
		require.Equal(t, "workers", set.GetLabels()["cluster.x-k8s.io/deployment-name"])
	}
	require.Equal(t, map[string]int{"1": 2, "2": 2}, revisions)

	c.mark("workers-3")
	c.scale(2)
	c.Wait(5 * time.Second)
	began := c.Changes(world.DeletionBegan)[1]
	require.Equal(t, "workers-1", began.Server.Name)
	require.Equal(t, world.Removal{Shrink: true, Drains: true}, began.Removal)
	require.Equal(t, world.Autoscaler, began.Cause.Actor)
	require.Equal(t, workers(3, 4), c.settled())
}
