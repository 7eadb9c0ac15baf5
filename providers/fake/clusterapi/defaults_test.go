package clusterapi_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestV1beta2IsPreferredAndNeverSaysFailed(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2)
	require.Equal(t, "v1beta2", c.version.Version)
	c.Destroy("workers-1")
	require.Equal(t, workers(0, 1), c.settled())
	require.Empty(t, c.inPhase("Failed"))
}

func TestAnUnknownNodeIsTakenForHealthy(t *testing.T) {
	c := start(t, scenarios.MachineSet, 3, victim(scenarios.Oldest))
	c.Begin(world.Fault{Kind: world.SilentKubelet, Server: c.World.Server("workers-1")})
	c.Wait(2 * time.Minute)
	c.scale(2)
	require.Equal(t, workers(1, 2), c.settled())
}

func TestAFinalizerHoldsADeletedGroupUntilItsMachinesHaveGone(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2)
	c.Do(func() { c.Cloud.DeleteGroup(c.group) })
	require.NotNil(t, c.object().GetDeletionTimestamp())
	require.Empty(t, c.settled())
	require.Empty(t, c.list("machinedeployments"))
}

func TestSpecPausedStopsNoScaling(t *testing.T) {
	c := start(t, scenarios.MachineDeployment, 2)
	c.patch("", `{"spec":{"paused":true}}`)
	c.scale(3)
	require.Len(t, c.settled(), 3)
	require.False(t, c.group.Paused)
}
