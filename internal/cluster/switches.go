package cluster

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// The switches of the control plane's own controllers.
var (
	nodeMonitorGrace = catalog.Switch{
		Name: "kube.nodeMonitorGrace", Default: "50s",
		Doc: "How long a kubelet is silent before its Node turns Unknown. It was 40s before Kubernetes 1.32.",
	}
	scaleInOrder = catalog.Switch{
		Name: "kube.scaleInOrder", Default: "ranked",
		Values: []string{"ranked", scenarios.Newest},
		Doc:    "Which pods a shrinking workload drops. Ranked is pending, then unready, then crowded, then newest.",
	}
	balanceScore = catalog.Switch{
		Name: "kube.balanceScore", Default: "change", Values: []string{"change", "result"},
		Doc: "How the scheduler scores a node's balance of CPU and memory: by the pod's change to it, as 1.36 does, " +
			"or by the result, as 1.34 did.",
	}
	cloudNodeLifecycle = catalog.Switch{
		Name:    "kube.cloudNodeLifecycle",
		Default: "true",
		Doc:     "Whether a cloud controller deletes an unready Node whose server has gone, and taints a stopped one.",
	}
)

// Switches lists the controllers' switches, which hold on every cloud.
func Switches() []catalog.Switch {
	return []catalog.Switch{balanceScore, cloudNodeLifecycle, nodeMonitorGrace, scaleInOrder}
}
