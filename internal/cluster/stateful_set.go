package cluster

import (
	"slices"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// syncStatefulSet is the StatefulSet controller. It gives a name to a new pod only once the last one of that
// name has gone. If the set is ordered, it takes one step at a time, and none while a pod is unavailable.
// It reports whether it has nothing to wait for.
func (cl *Cluster) syncStatefulSet(wl *world.Workload) (settled bool) {
	c, ordered := cl.controllers[wl], wl.Ordered && cl.Started()
	for i := range wl.Replicas {
		if i == len(c.ordinals) {
			c.ordinals = append(c.ordinals, nil)
		}
		if p := c.ordinals[i]; p == nil || p.Removed {
			r := wl.Revision
			if i < wl.Strategy.Partition {
				r = c.current
			}
			c.ordinals[i] = cl.newPod(r, i, nil)
			cl.enqueue(c.ordinals[i])
		}
		if ordered && !cl.available(c.ordinals[i]) {
			return false
		}
	}
	condemned := slices.DeleteFunc(slices.Clone(c.ordinals[wl.Replicas:]), func(p *world.Pod) bool { return p.Removed })
	if len(condemned) == 0 || !ordered {
		for _, p := range slices.Backward(condemned) {
			cl.dismiss(p)
		}
		return true
	}
	// An unavailable pod may go only if it is the lowest such.
	last := len(condemned) - 1
	if i := slices.IndexFunc(condemned, func(p *world.Pod) bool { return !cl.available(p) }); i == last ||
		cl.available(condemned[last]) {
		cl.dismiss(condemned[last])
	}
	return false
}

// updateStatefulSet replaces one pod at a time, from the highest ordinal down to the partition.
func (cl *Cluster) updateStatefulSet(wl *world.Workload) {
	c := cl.controllers[wl]
	c.syncing, c.again = true, false
	settled := cl.syncStatefulSet(wl)
	c.syncing = false
	if c.again {
		cl.lookAgain(wl, 0)
	}
	if wl.Pods == wl.Replicas && wl.Revision.Ready == wl.Replicas {
		c.current = wl.Revision
	}
	if !settled || wl.Strategy.Type == manifest.OnDelete {
		return
	}
	for _, p := range slices.Backward(c.ordinals[min(wl.Strategy.Partition, wl.Replicas):wl.Replicas]) {
		if p.Revision != wl.Revision {
			cl.supersede(p)
			return
		}
		if !cl.available(p) {
			return
		}
	}
}
