package cluster

import (
	"cmp"
	"slices"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// syncReplicaSets is the ReplicaSet controller. A Deployment has a ReplicaSet for each revision. One that
// stands alone counts the pods of all its templates together.
func (cl *Cluster) syncReplicaSets(wl *world.Workload) {
	if !wl.Deployment() {
		cl.syncReplicaSet(wl.Revision, wl.Active-wl.Replicas)
		return
	}
	for _, r := range wl.Revisions {
		cl.syncReplicaSet(r, r.Active-r.Replicas)
	}
}

func (cl *Cluster) syncReplicaSet(r *world.Revision, surplus int) {
	wl := r.Of
	for range -surplus {
		cl.enqueue(cl.newPod(r, wl.Launched, nil))
	}
	if surplus <= 0 {
		return
	}
	pods := cl.firstToGo(wl.ActivePods())
	if wl.Deployment() {
		pods = slices.DeleteFunc(pods, func(p *world.Pod) bool { return p.Revision != r })
	}
	for _, p := range pods[:surplus] {
		p.Superseded = r != wl.Revision
		cl.dismiss(p)
	}
}

// firstToGo takes a workload's pods, oldest first, and ranks them as its controller does when it shrinks. A
// node's crowd is counted once, before any pod has gone.
func (cl *Cluster) firstToGo(pods []*world.Pod) []*world.Pod {
	slices.Reverse(pods)
	if cl.Model.Choice(scaleInOrder) == scenarios.Newest {
		return pods
	}
	crowd := map[*world.Node]int{}
	for _, p := range pods {
		// The Job controller takes no account of crowds.
		crowd[p.Node] += one(p.Workload.Kind != manifest.Job)
	}
	type ranked struct {
		*world.Pod
		progress, crowd int
	}
	ranks := make([]ranked, len(pods))
	for i, p := range pods {
		ranks[i] = ranked{p, one(p.Node != nil) + one(p.Started) + one(p.Ready), crowd[p.Node]}
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		return cmp.Or(a.progress-b.progress, b.crowd-a.crowd, cmp.Compare(b.ReadyAt, a.ReadyAt), b.Serial-a.Serial)
	})
	for i, r := range ranks {
		pods[i] = r.Pod
	}
	return pods
}
