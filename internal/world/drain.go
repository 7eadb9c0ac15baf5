package world

import (
	"slices"
	"time"
)

// drainRetry is how long kubectl waits to try again an eviction that a budget has refused.
const drainRetry = 5 * time.Second

// Cordon closes a node to new pods, or opens it.
func (w *World) Cordon(n *Node, closed bool) {
	spec := n.NodeSpec
	spec.Unschedulable = closed
	w.EditNode(n, spec)
}

// Drain cordons a node and evicts all its pods but DaemonSets', as kubectl does. It calls done, which
// may be nil, once they have gone or limit has passed. A limit of 0 is none.
func (w *World) Drain(n *Node, limit time.Duration, done func()) {
	w.Cordon(n, true)
	pods := slices.DeleteFunc(slices.Clone(n.Pods), func(p *Pod) bool { return p.Workload.Daemon() })
	began := w.now
	var try func()
	try = func() {
		pods = slices.DeleteFunc(pods, func(p *Pod) bool { return p.Removed || p.Terminating && done == nil })
		if len(pods) == 0 || n.Removed || limit > 0 && w.now-began >= limit {
			if done != nil {
				done()
			}
			return
		}
		for _, p := range pods {
			w.Evict(p, p.Workload.Grace())
		}
		w.After(drainRetry, try)
	}
	try()
}
