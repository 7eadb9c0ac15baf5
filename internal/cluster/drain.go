package cluster

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// drainRetry is how long kubectl waits to try again an eviction that a budget has refused.
const drainRetry = 5 * time.Second

// Cordon closes a node to new pods, or opens it.
func (cl *Cluster) Cordon(n *world.Node, closed bool) {
	spec := n.NodeSpec
	spec.Unschedulable = closed
	cl.EditNode(n, spec)
}

// Drain cordons a node and evicts all its pods but DaemonSets', as kubectl does. It calls done, which
// may be nil, once they have gone or limit has passed. A limit of 0 is none.
func (cl *Cluster) Drain(n *world.Node, limit time.Duration, done func()) {
	cl.Cordon(n, true)
	pods := slices.DeleteFunc(slices.Clone(n.Pods), func(p *world.Pod) bool { return p.Workload.Daemon() })
	began := cl.Now()
	var try func()
	try = func() {
		pods = slices.DeleteFunc(pods, func(p *world.Pod) bool { return p.Removed || p.Terminating && done == nil })
		if len(pods) == 0 || n.Removed || limit > 0 && cl.Now()-began >= limit {
			if done != nil {
				done()
			}
			return
		}
		for _, p := range pods {
			cl.Evict(p, p.Revision.Grace())
		}
		cl.After(drainRetry, try)
	}
	try()
}
