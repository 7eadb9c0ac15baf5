package cluster

import (
	"cmp"
	"slices"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// ScaleWorkload changes how many pods a workload wants.
func (cl *Cluster) ScaleWorkload(wl *world.Workload, replicas int) {
	from := wl.Replicas
	cl.SetReplicas(wl, replicas)
	cl.Emit(world.Change{Kind: world.WorkloadScaled, Workload: wl, From: from, To: replicas})
	if surplus := wl.Active - replicas; surplus > 0 && wl.Kind != manifest.StatefulSet {
		for _, p := range cl.firstToGo(wl)[:surplus] {
			p.Unwanted = true
			cl.DeletePod(p, wl.Grace())
		}
	}
	cl.replenish(wl)
}

// firstToGo ranks a workload's pods as its controller does when it shrinks. A node's crowd is counted
// once, before any pod has gone.
func (cl *Cluster) firstToGo(wl *world.Workload) []*world.Pod {
	pods := wl.ActivePods()
	slices.Reverse(pods)
	if cl.Model.Choice(scaleInOrder) == scenarios.Newest {
		return pods
	}
	crowd := map[*world.Node]int{}
	for _, p := range pods {
		// The Job controller takes no account of crowds.
		crowd[p.Node] += one(wl.Kind != manifest.Job)
	}
	progress := func(p *world.Pod) int { return one(p.Node != nil) + one(p.Started) + one(p.Ready) }
	slices.SortStableFunc(pods, func(a, b *world.Pod) int {
		return cmp.Or(progress(a)-progress(b), crowd[b.Node]-crowd[a.Node], cmp.Compare(b.StartedAt, a.StartedAt))
	})
	return pods
}

// replenish is the workload's controller, which makes up for the pods that are missing.
func (cl *Cluster) replenish(wl *world.Workload) {
	switch {
	case wl.Kind == manifest.StatefulSet:
		cl.syncOrdinals(wl)
		return
	case wl.Kind == manifest.Bare && wl.Launched > 0:
		wl.Replicas = wl.Active
	}
	for wl.Active < wl.Replicas {
		cl.enqueue(cl.newPod(wl, wl.Launched))
	}
}
