package gce

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

var (
	errorLag = catalog.Switch{
		Name: "gce.errorLag", Default: "10s",
		Doc: "How long after a refused launch its error appears in lastAttempt.",
	}
	listLag = catalog.Switch{
		Name:    "gce.listLag",
		Default: "0s",
		Doc: "How long after an operation is DONE the lists of groups and of their members still show the old size and members. " +
			"Unlike staleReads, this excuses no violation.",
	}
	nameInUse = catalog.Switch{
		Name: "gce.nameInUse", Default: "fails", Values: []string{"fails", "skips"},
		Doc: "Whether createInstances with a name in use fails whole, or creates the others.",
	}
	operationTime = catalog.Switch{
		Name: "gce.operationTime", Default: "2s",
		Doc: "How long an operation takes to be DONE. Its change is made at once. " +
			"cluster-autoscaler gives up after 20s.",
	}
	paginated = catalog.Switch{
		Name: "gce.paginated", Default: "false",
		Doc: "Whether groups are PAGINATED, so that listManagedInstances answers in pages. " +
			"cluster-autoscaler 1.27 and 1.28 read only the first.",
	}
	recreateKeeps = catalog.Switch{
		Name: "gce.recreateKeeps", Default: "name", Values: []string{"name", "nameAndID", "nothing"},
		Doc: "What a recreated VM has in common with the old one. With its name it keeps its providerID.",
	}
	repairDelay = catalog.Switch{
		Name: "gce.repairDelay", Default: "30s",
		Doc: "How long a group takes to notice a VM that has stopped or vanished.",
	}
	resizeOrder = catalog.Switch{
		Name:    "gce.resizeOrder",
		Default: scenarios.Random,
		Values:  []string{scenarios.Random, scenarios.Newest, scenarios.Oldest},
		Doc:     "Which running VMs a downward resize removes, once those that do not run have gone.",
	}
	retryPeriod = catalog.Switch{
		Name: "gce.retryPeriod", Default: "1m",
		Doc: "How often a group tries a refused launch again. Less than 1s counts as 1s.",
	}
	startTime = catalog.Switch{
		Name: "gce.startTime", Default: "20s",
		Doc: "How long a new VM is PROVISIONING and STAGING. It is at most half of the group's bootTime.",
	}
	throttleStatus = catalog.Switch{
		Name: "gce.throttleStatus", Default: "403", Values: []string{"403", "429"},
		Doc: "The HTTP status of rateLimitExceeded.",
	}
	unknownZoneStatus = catalog.Switch{
		Name: "gce.unknownZoneStatus", Default: "400", Values: []string{"400", "404"},
		Doc: "The HTTP status of a call to a zone that does not exist.",
	}
)

func switches() []catalog.Switch {
	return []catalog.Switch{
		errorLag, listLag, nameInUse, operationTime, paginated, recreateKeeps, repairDelay, resizeOrder,
		retryPeriod, startTime, throttleStatus, unknownZoneStatus,
	}
}
