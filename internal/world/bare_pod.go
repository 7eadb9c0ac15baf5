package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// NewBareWorkload returns the workload of one pod that a client creates and no controller replaces.
// The spec's name is the pod's. CreateBarePod then puts it in the cluster.
func (w *World) NewBareWorkload(namespace string, spec scenarios.Workload) (*Workload, error) {
	for _, name := range slices.Sorted(maps.Keys(spec.Resources)) {
		if slices.Contains(w.requested, name) {
			continue
		}
		if len(w.requested) == catalog.MaxRequestedResources {
			return nil, fmt.Errorf("pods can ask for at most %d kinds of extended resource", len(w.requested))
		}
		w.requested = append(w.requested, name)
		for _, g := range w.Groups {
			g.allocatable.Extended = w.extended(g.Spec.Resources)
		}
	}
	spec.Replicas = 1
	wl := w.newWorkload(spec)
	wl.Namespace, wl.Bare = namespace, true
	return wl, nil
}

// CreateBarePod creates the workload's one pod. It waits for the scheduler unless a node is given.
func (w *World) CreateBarePod(wl *Workload, node *Node) {
	w.Workloads = append(w.Workloads, wl)
	p := w.newPod(wl)
	if node != nil {
		w.bind(p, node)
		return
	}
	wl.queue = append(wl.queue, p)
	w.wakeScheduler()
}
