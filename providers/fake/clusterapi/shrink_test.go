package clusterapi_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var withMachines = []string{scenarios.MachineDeployment, scenarios.MachineSet, scenarios.MachinePool}

func TestAMarkPicksTheVictimButDeletesNothing(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 3, victim(scenarios.Oldest), onePodEach(0))
		c.mark("workers-1")
		require.Equal(t, "workers-1 +annotation "+markAnnotation, c.LastRequest().Summary)
		require.Equal(t, workers(0, 1, 2), c.settled())
		require.Equal(t, 1, c.group.Count.Marked)

		c.scale(2)
		decrement := c.LastRequest()
		require.Equal(t, workers(0, 2), c.settled())
		began := c.Changes(world.DeletionBegan)[0]
		require.Equal(t, world.Removal{Shrink: true, Drains: true, Chosen: true}, began.Removal)
		require.Same(t, decrement, began.Cause.Request)
		require.Equal(t, 1, c.World.Workload("web").Evicted)
		require.Zero(t, c.World.Workload("agent").Evicted)
	}, withMachines...)
}

// byName returns the servers in the order of their Machines' names.
func (c *cluster) byName() []*world.Server {
	return slices.SortedFunc(
		slices.Values(c.group.Servers),
		func(a, b *world.Server) int { return strings.Compare(a.NodeName, b.NodeName) },
	)
}

func TestDeletePolicy(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		for policy, left := range map[string][]string{scenarios.Oldest: workers(2), scenarios.Newest: workers(0)} {
			c := start(t, kind, 3, victim(policy))
			c.scale(1)
			require.Equal(t, left, c.settled(), policy)
		}
	}, withMachines...)

	c := start(t, scenarios.MachineDeployment, 8)
	last := c.byName()[7].Name
	c.scale(1)
	require.Equal(t, []string{last}, c.settled(), "Random is the order of the names")
}

func TestMarkedThenUnhealthyThenPolicy(t *testing.T) {
	for _, markWins := range []string{"true", "false"} {
		c := start(t, scenarios.MachineSet, 3, model("markOutranksUnhealthy", markWins), model("unknownIsHealthy", "false"))
		servers := c.byName()
		unhealthy, marked := servers[1], servers[2]
		c.Begin(world.Fault{Kind: world.SilentKubelet, Server: unhealthy})
		c.mark(marked.Name)
		c.Wait(2 * time.Minute)
		c.scale(2)
		require.Equal(t, markWins == "false", slices.Contains(c.settled(), marked.Name))
		c.scale(1)
		require.Equal(t, []string{servers[0].Name}, c.settled())
	}
}

func TestASecondDecrementForAHeldMachineCostsAnother(t *testing.T) {
	c := start(t, scenarios.MachineSet, 4, victim(scenarios.Oldest))
	release := c.Begin(world.Fault{Kind: world.Hold, Server: c.World.Server("workers-2")})
	c.mark("workers-2")
	c.scale(3)
	require.Equal(t, workers(0, 1, 2, 3), c.settled())
	require.NotNil(t, c.machine("workers-2").GetDeletionTimestamp())
	require.True(t, c.World.Server("workers-2").State.Ready)

	c.scale(2)
	require.Equal(t, workers(1, 2, 3), c.settled())
	require.False(t, c.Changes(world.DeletionBegan)[1].Removal.Chosen)
	release()
	require.Equal(t, workers(1, 3), c.settled())
}

func TestAMachineDeletedByHandIsReplacedOnceGone(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2)
	release := c.Begin(world.Fault{Kind: world.Hold})
	require.NoError(
		t,
		c.resource("machines").Delete(t.Context(), c.machine("workers-0").GetName(), metav1.DeleteOptions{}),
	)
	require.Equal(t, world.Removal{Drains: true, Chosen: true}, c.Changes(world.DeletionBegan)[0].Removal)
	require.Equal(t, workers(0, 1), c.settled())
	release()
	require.Equal(t, workers(1, 2), c.settled())
	require.Equal(t, world.Cloud, c.World.Server("workers-2").Cause.Actor)
}

func TestABudgetHoldsTheDrainUntilItsTimeout(t *testing.T) {
	c := start(t, scenarios.MachineSet, 2, victim(scenarios.Oldest), onePodEach(2))
	c.scale(1)
	require.Equal(t, workers(0, 1), c.settled())
	require.True(t, c.World.Server("workers-0").State.Cordoned)
	require.Len(t, c.inPhase("Deleting"), 1)
	c.patch("workers-0", `{"spec":{"nodeDrainTimeout":"15m"}}`)
	require.Equal(t, workers(1), c.settled())
	require.Zero(t, c.World.Workload("web").Evicted)
}

func TestADeadKubeletDoesNotHoldTheDrain(t *testing.T) {
	c := start(t, scenarios.MachineSet, 2, victim(scenarios.Oldest), onePodEach(0))
	c.Begin(world.Fault{Kind: world.SilentKubelet, Server: c.World.Server("workers-0")})
	c.Wait(time.Minute)
	c.scale(1)
	c.Wait(time.Minute)
	require.False(t, c.World.Server("workers-0").State.Exists)
}

func TestHooks(t *testing.T) {
	for stage, evicted := range map[string]int{"pre-drain": 0, "pre-terminate": 1} {
		c := start(t, scenarios.MachineSet, 2, victim(scenarios.Oldest), onePodEach(0))
		hook := `{"metadata":{"annotations":{"` + stage + `.delete.hook.machine.cluster.x-k8s.io/backup":`
		c.patch("workers-0", hook+`"me"}}}`)
		c.scale(1)
		require.Equal(t, workers(0, 1), c.settled())
		require.Equal(t, evicted, c.World.Workload("web").Evicted)
		c.patch("workers-0", hook+`null}}}`)
		require.Equal(t, workers(1), c.settled())
	}
}

func TestAnotherFinalizerKeepsTheMachineButNotTheServer(t *testing.T) {
	c := start(t, scenarios.MachineSet, 2, victim(scenarios.Oldest))
	c.patch("workers-0", `{"metadata":{"finalizers":["example.com/a"]}}`)
	c.scale(1)
	require.Equal(t, workers(1), c.settled())
	require.Equal(t, []string{"example.com/a"}, c.machine("workers-0").GetFinalizers())
	c.scale(2)
	require.Equal(t, workers(1), c.settled(), "the set still counts it")
	c.patch("workers-0", `{"metadata":{"finalizers":null}}`)
	require.Equal(t, workers(1, 2), c.settled())
}

func TestAStalledControllerActsOnTheMarksThatItFindsLater(t *testing.T) {
	for _, name := range []string{"deploymentDelay", "machineSetDelay"} {
		c := start(t, scenarios.MachineDeployment, 3, victim(scenarios.Oldest), model(name, "15m"))
		c.mark("workers-2")
		c.scale(2)
		require.Equal(t, workers(0, 1, 2), c.settled())
		require.Nil(t, c.machine("workers-2").GetDeletionTimestamp())
		c.patch("workers-2", `{"metadata":{"annotations":null}}`)
		require.Zero(t, c.group.Count.Marked)
		require.Equal(t, workers(1, 2), c.settled())
	}
}

func TestAPausedGroupWaits(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		c := start(t, kind, 2)
		c.patch("", `{"metadata":{"annotations":{"cluster.x-k8s.io/paused":""}}}`)
		c.scale(1)
		require.Len(t, c.settled(), 2)
		c.patch("", `{"metadata":{"annotations":{"cluster.x-k8s.io/paused":null}}}`)
		require.Len(t, c.settled(), 1)
	})
}

func TestAPoolWithoutMachinesRemovesItsOldestUndrained(t *testing.T) {
	c := start(t, scenarios.MachinePoolWithoutMachines, 3, onePodEach(0))
	listed := func() []string {
		ids, _, _ := unstructured.NestedStringSlice(c.object().Object, "spec", "providerIDList")
		return ids
	}
	all := listed()
	require.Equal(t, c.World.Server("workers-0").ProviderID, all[0])
	require.Empty(t, c.list("machines"))
	c.scale(2)
	c.Wait(20 * time.Second)
	require.Equal(t, all, listed())
	require.Equal(t, workers(1, 2), c.settled())
	require.Equal(t, all[1:], listed())
	require.Equal(t, world.Removal{Shrink: true}, c.Changes(world.DeletionBegan)[0].Removal)
	require.Zero(t, c.World.Workload("web").Evicted)
}

func TestOnlyAPoolWithoutMachinesHasARemovalOrder(t *testing.T) {
	for _, kind := range withMachines {
		require.Empty(t, start(t, kind, 1, victim(scenarios.Oldest)).group.RemovalOrder, kind)
	}
	require.Equal(t, scenarios.Oldest, start(t, scenarios.MachinePoolWithoutMachines, 1).group.RemovalOrder)
	require.Equal(
		t,
		scenarios.Newest,
		start(t, scenarios.MachinePoolWithoutMachines, 1, model("poolVictim", scenarios.Newest)).group.RemovalOrder,
	)
}

func TestPoolSwitches(t *testing.T) {
	c := start(t, scenarios.MachinePool, 3, model("poolHonoursMark", "false"), model("poolVictim", scenarios.Newest))
	c.mark("workers-1")
	c.scale(2)
	require.Equal(t, workers(0, 1), c.settled())
}
