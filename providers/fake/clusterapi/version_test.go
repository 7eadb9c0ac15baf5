package clusterapi_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func version2(sc *scenarios.Scenario) { sc.Version = 2 }

func TestVersion2PrefersV1beta2AndNeverSaysFailed(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2, version2)
	require.Equal(t, "v1beta2", c.version.Version)
	c.Destroy("workers-1")
	require.Equal(t, workers(0, 1), c.settled())
	require.Empty(t, c.inPhase("Failed"))
}

func TestVersion2TakesAnUnknownNodeForHealthy(t *testing.T) {
	c := start(t, scenarios.MachineSet, 3, version2, victim(scenarios.Oldest))
	c.Begin(world.Fault{Kind: world.SilentKubelet, Server: c.World.Server("workers-1")})
	c.Wait(2 * time.Minute)
	c.scale(2)
	require.Equal(t, workers(1, 2), c.settled())
}

func TestAFinalizerHoldsADeletedGroupUntilItsMachinesHaveGone(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2, version2)
	c.Do(func() { c.Cloud.DeleteGroup(c.group) })
	require.NotNil(t, c.object().GetDeletionTimestamp())
	require.Empty(t, c.settled())
	require.Empty(t, c.list("machinedeployments"))
}

func TestSpecPausedStopsNoScaling(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2, version2)
	c.patch("", `{"spec":{"paused":true}}`)
	c.scale(3)
	require.Len(t, c.settled(), 3)
	require.False(t, c.group.Paused)
}
