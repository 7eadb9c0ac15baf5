package cluster

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// The switches of the control plane's own controllers.
var (
	nodeMonitorGrace = catalog.Switch{
		Name: "kube.nodeMonitorGrace", Default: "50s",
		Doc: "How long a kubelet is silent before its world.Node turns world.Unknown. It was 40s before Kubernetes 1.32.",
	}
	scaleInOrder = catalog.Switch{
		Name: "kube.scaleInOrder", Default: "ranked",
		Values: []string{"ranked", scenarios.Newest},
		Doc:    "Which pods a shrinking workload drops. Ranked is pending, then unready, then crowded, then newest.",
	}
	cloudNodeLifecycle = catalog.Switch{
		Name:    "kube.cloudNodeLifecycle",
		Default: "true",
		Doc:     "Whether a cloud controller deletes an unready world.Node whose server has gone, and taints one whose server is stopped.",
	}
)

// Switches lists the controllers' switches, which hold on every cloud.
func Switches() []catalog.Switch {
	return []catalog.Switch{cloudNodeLifecycle, nodeMonitorGrace, scaleInOrder}
}
