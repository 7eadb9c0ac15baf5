package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// syncDaemons gives a node the DaemonSet pods that it lacks and has room for. They ignore the taint of
// a starting node, as the network plugin must, and so are there before any other pod.
func (cl *Cluster) syncDaemons(n *world.Node) {
	if n.Removed {
		return
	}
	for _, wl := range cl.daemons {
		if slices.ContainsFunc(n.Pods, func(p *world.Pod) bool { return p.Workload == wl }) {
			continue
		}
		spec := n.NodeSpec
		spec.Taints = slices.DeleteFunc(slices.Clone(spec.Taints), func(t scenarios.Taint) bool {
			return t.Key == corev1.TaintNodeNotReady
		})
		if wl.Accepts(spec) && cl.HasPlaceFor(&world.Pod{Workload: wl}, n) {
			cl.bind(cl.newPod(wl, wl.Launched), n)
		}
	}
}
