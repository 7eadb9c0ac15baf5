package aws

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// The scaling processes that a group's owner can suspend, and that have an effect here.
const (
	launchProcess    = "Launch"
	terminateProcess = "Terminate"
	rebalanceProcess = "AZRebalance"
	healthProcess    = "HealthCheck"
	replaceProcess   = "ReplaceUnhealthy"
	refreshProcess   = "InstanceRefresh"
)

var processes = []string{
	"AddToLoadBalancer", "AlarmNotification", rebalanceProcess, healthProcess, refreshProcess, launchProcess,
	replaceProcess, "ScheduledActions", terminateProcess,
}

// suspended reports whether any of the processes is.
func (a *autoScalingGroup) suspended(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(a.Spec.SuspendedProcesses, name) })
}

// announceSuspension tells the world of a group that will never launch, which no autoscaler can be blamed for.
func (a *autoScalingGroup) announceSuspension() {
	if a.suspended(launchProcess) {
		a.cloud.world.Begin(&world.Fault{Kind: world.Stockout, Groups: []*world.Group{a.Group}, Reason: scenarios.Capacity})
	}
}
