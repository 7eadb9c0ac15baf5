package clusterapi

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

const (
	v1beta1 = "v1beta1"
	v1beta2 = "v1beta2"
)

var (
	version = catalog.Switch{
		Name: "clusterapi.version", Default: v1beta2, Values: []string{v1beta1, v1beta2},
		Doc: "The one API version that is served. In v1beta2 a Machine's failure is under status.deprecated.",
	}
	deploymentDelay = catalog.Switch{
		Name: "clusterapi.deploymentDelay", Default: "1s",
		Doc: "How long the MachineDeployment controller takes to act on a change.",
	}
	machineSetDelay = catalog.Switch{
		Name: "clusterapi.machineSetDelay", Default: "1s",
		Doc: "How long the MachineSet controller, or a pool's provider, takes to act on a change.",
	}
	machineDelay = catalog.Switch{
		Name: "clusterapi.machineDelay", Default: "1s",
		Doc: "How long the Machine controller takes to act on a change.",
	}
	lostServerDelay = catalog.Switch{
		Name:    "clusterapi.lostServerDelay",
		Default: "1m",
		Doc:     "How long the provider takes to notice that a server has gone. It then fails the Machine, or in a pool replaces the server.",
	}
	launchFailsMachine = catalog.Switch{
		Name:    "clusterapi.launchFailsMachine",
		Default: "false",
		Doc:     "Whether a refused launch fails its Machine for good. If not, the Machine stays pending and the provider tries again.",
	}
	markOutranksUnhealthy = catalog.Switch{
		Name:    "clusterapi.markOutranksUnhealthy",
		Default: "true",
		Doc:     "Whether a MachineSet removes a marked Machine before an unhealthy one. Before Cluster API 1.11 they may tie, and go by name.",
	}
	failedPhase = catalog.Switch{
		Name: "clusterapi.failedPhase", Default: "false",
		Doc: "Whether a v1beta1 Machine with a failure has the phase Failed, as before Cluster API 1.11.",
	}
	unknownIsHealthy = catalog.Switch{
		Name: "clusterapi.unknownIsHealthy", Default: "true",
		Doc: "Whether a MachineSet that shrinks takes a Machine whose Node is Unknown for a healthy one.",
	}
	groupFinalizer = catalog.Switch{
		Name: "clusterapi.groupFinalizer", Default: "true",
		Doc: "Whether a finalizer holds a deleted group's objects until its Machines have gone.",
	}
	poolVictim = catalog.Switch{
		Name:    "clusterapi.poolVictim",
		Default: scenarios.Oldest,
		Values:  []string{scenarios.Oldest, scenarios.Newest, scenarios.Random},
		Doc:     "Which server a pool removes, unless its group sets victim.",
	}
	poolHonoursMark = catalog.Switch{
		Name: "clusterapi.poolHonoursMark", Default: "true",
		Doc: "Whether a pool with Machines removes the marked ones first.",
	}
	healthCheck = catalog.Switch{
		Name:    "clusterapi.healthCheck",
		Default: "0s",
		Doc: "How long a MachineSet's Machine may be unhealthy before a MachineHealthCheck deletes it. 0s is no health check. " +
			"One that has failed or lost its Node goes at once, and one that never joins after 10 minutes.",
	}
)

func switches() []catalog.Switch {
	return []catalog.Switch{
		deploymentDelay, failedPhase, groupFinalizer, healthCheck, launchFailsMachine, lostServerDelay, machineDelay,
		machineSetDelay, markOutranksUnhealthy, poolHonoursMark, poolVictim, unknownIsHealthy, version,
	}
}
