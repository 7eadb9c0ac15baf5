package azure

import "github.com/simrun/simrun/internal/catalog"

// What a stockout leaves behind.
const (
	leavesFailedVMs    = "failedVMs"
	leavesUncountedVMs = "uncountedVMs"
	leavesCapacity     = "capacity"
	leavesNothing      = "nothing"
)

var (
	deletesRaiseETag = catalog.Switch{
		Name: "azure.deletesRaiseETag", Default: "true",
		Doc: "Whether a delete or an eviction changes a set's ETag, as a PUT does.",
	}
	evictionPolicy = catalog.Switch{
		Name: "azure.evictionPolicy", Default: "delete", Values: []string{"deallocate", "delete"},
		Doc: "Whether an evicted spot VM stays in its set, powered off, or is deleted and lowers the capacity.",
	}
	failureLag = catalog.Switch{
		Name: "azure.failureLag", Default: "20s",
		Doc: "How long after a write its operation fails, and the VMs that got no machine show as Failed.",
	}
	quotaStatus = catalog.Switch{
		Name: "azure.quotaStatus", Default: "409", Values: []string{"409", "400"},
		Doc: "The HTTP status of a PUT that would exceed a quota.",
	}
	repeatDelete = catalog.Switch{
		Name: "azure.repeatDelete", Default: "harmless", Values: []string{"harmless", "fails"},
		Doc: "Whether naming a VM that is being deleted is passed over, or fails the whole call as a stranger does.",
	}
	retryAfter = catalog.Switch{
		Name: "azure.retryAfter", Default: "10s",
		Doc: "How long a client is told to wait between polls of an operation, and when it is throttled.",
	}
	scaleInPrefersFailed = catalog.Switch{
		Name: "azure.scaleInPrefersFailed", Default: "false",
		Doc: "Whether a lowered capacity removes the VMs that got no machine first.",
	}
	stockoutLeaves = catalog.Switch{
		Name:    "azure.stockoutLeaves",
		Default: leavesFailedVMs,
		Values:  []string{leavesFailedVMs, leavesUncountedVMs, leavesCapacity, leavesNothing},
		Doc:     "What a failed allocation leaves: Failed VMs that count in the capacity, ones that do not, capacity without VMs, or nothing.",
	}
)

func switches() []catalog.Switch {
	return []catalog.Switch{
		deletesRaiseETag, evictionPolicy, failureLag, quotaStatus, repeatDelete, retryAfter, scaleInPrefersFailed,
		stockoutLeaves,
	}
}
