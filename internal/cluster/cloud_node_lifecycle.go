package cluster

import (
	"time"

	"github.com/simrun/simrun/internal/world"
)

// cloudCheckPeriod is how often the cloud controller looks at unready Nodes.
const cloudCheckPeriod = 5 * time.Second

// checkInCloud is the cloud node lifecycle controller's next look at an unready Node.
func (cl *Cluster) checkInCloud(n *world.Node) {
	if !cl.Model.Bool(cloudNodeLifecycle) {
		return
	}
	cl.After(cloudCheckPeriod-cl.Now()%cloudCheckPeriod, func() {
		switch s := n.Server; {
		case n.Removed || n.Ready == world.True:
		case !s.State.Exists:
			cl.DeleteNode(n)
		case !s.State.Running:
			cl.stateOf(n).seenStopped = true
			cl.syncTaints(n)
		}
	})
}
