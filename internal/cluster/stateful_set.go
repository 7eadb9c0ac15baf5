package cluster

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
)

// syncOrdinals is the StatefulSet controller. It gives a name to a new pod only once the last one of
// that name has gone. If the set is ordered, it takes one step at a time, and none while a pod is unready.
func (cl *Cluster) syncOrdinals(wl *world.Workload) {
	ordered := wl.Ordered && cl.Started()
	for i := range wl.Replicas {
		if i == len(cl.ordinals[wl]) {
			cl.ordinals[wl] = append(cl.ordinals[wl], nil)
		}
		if p := cl.ordinals[wl][i]; p == nil || p.Removed {
			cl.ordinals[wl][i] = cl.newPod(wl, i)
			cl.enqueue(cl.ordinals[wl][i])
		}
		if p := cl.ordinals[wl][i]; ordered && (!p.Ready || p.Terminating) {
			return
		}
	}
	for _, p := range slices.Backward(cl.ordinals[wl][wl.Replicas:]) {
		if p.Removed {
			continue
		}
		if !p.Terminating {
			p.Unwanted = true
			cl.DeletePod(p, wl.Grace())
		}
		if ordered {
			return
		}
	}
}
