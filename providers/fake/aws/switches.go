package aws

import (
	"github.com/simrun/simrun/internal/catalog"
)

var (
	activityDelay = catalog.Switch{Name: "aws.activityDelay", Default: "5s",
		Doc: "How long a group takes to start launching or terminating after its desired capacity changes."}
	pendingTime = catalog.Switch{Name: "aws.pendingTime", Default: "25s",
		Doc: "How long a new instance is pending, at most its group's bootTime."}
	launchRetry = catalog.Switch{Name: "aws.launchRetry", Default: "1m",
		Doc: "How long a group waits to launch again after a failure. It is at least a second."}
	healthCheckDelay = catalog.Switch{Name: "aws.healthCheckDelay", Default: "2m",
		Doc: "How long a group takes to notice an instance that has stopped or gone."}
	fleetVisibleAfter = catalog.Switch{Name: "aws.fleetVisibleAfter", Default: "0s",
		Doc: "How long EC2's describe calls say that a fleet's new instance ids do not exist."}
	repeatTerminateDecrements = catalog.Switch{Name: "aws.repeatTerminateDecrements", Default: "false",
		Doc: "Whether terminating an instance that is already terminating lowers the desired capacity again."}
	managedDrain = catalog.Switch{Name: "aws.managedDrain", Default: "15m",
		Doc: "For how long EKS drains a node of a managed node group before its instance ends. 0 is not at all."}
	rebalance = catalog.Switch{Name: "aws.rebalance", Default: "true",
		Doc: "Whether a group replaces instances to even out its zones."}
	listsEveryRefusal = catalog.Switch{Name: "aws.listsEveryRefusal", Default: "true",
		Doc: "Whether a fleet names every override that had no capacity, or only the first."}
	listsEveryType = catalog.Switch{Name: "aws.listsEveryType", Default: "false",
		Doc: "Whether the region lists all its instance types, or only those that a NodePool could choose. All is slow."}
	releaseDeprecates = catalog.Switch{Name: "aws.releaseDeprecates", Default: "true",
		Doc: "Whether a new image deprecates the old one, so that Karpenter sees it within 30 minutes and not a day."}
	outageImpairs = catalog.Switch{Name: "aws.outageImpairs", Default: "true",
		Doc: "Whether an instance fails its system status check while its zone is down."}
	typeStatedBy = catalog.Switch{Name: "aws.typeStatedBy", Default: byTemplate,
		Values: []string{byTemplate, byConfiguration, byOverrideRequirements, byTemplateRequirements},
		Doc: "How a group without mixedInstances says what it launches: by naming a type, or by requirements that the " +
			"type meets. It launches that type either way. This is its owner's choice, and no guess."}
)

func switches() []catalog.Switch {
	return []catalog.Switch{
		activityDelay, fleetVisibleAfter, healthCheckDelay, launchRetry, listsEveryRefusal, listsEveryType, managedDrain,
		outageImpairs, pendingTime, rebalance, releaseDeprecates, repeatTerminateDecrements, typeStatedBy,
	}
}
