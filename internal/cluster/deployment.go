package cluster

import (
	"math"
	"slices"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// updateDeployment is the Deployment controller. It resizes ReplicaSets until it must wait for their pods.
func (cl *Cluster) updateDeployment(wl *world.Workload) {
	step := cl.rollOnce
	if wl.Strategy.Type == manifest.Recreate {
		step = cl.recreateOnce
	}
	for !wl.Strategy.Paused && step(wl) {
		cl.sync(wl)
	}
}

func (cl *Cluster) resize(r *world.Revision, replicas int) (changed bool) {
	from := r.Replicas
	if from != replicas {
		r.Replicas = replicas
		cl.Emit(world.Change{Kind: world.RevisionChanged, Workload: r.Of, Revision: r, From: from, To: replicas})
	}
	return from != replicas
}

func outdated(wl *world.Workload) []*world.Revision {
	return slices.DeleteFunc(slices.Clone(wl.Revisions), func(r *world.Revision) bool { return r == wl.Revision })
}

func totalReplicas(wl *world.Workload) (total int) {
	for _, r := range wl.Revisions {
		total += r.Replicas
	}
	return total
}

// recreateOnce starts the new pods only once the old ones have gone.
func (cl *Cluster) recreateOnce(wl *world.Workload) (changed bool) {
	left := 0
	for _, r := range outdated(wl) {
		changed = cl.resize(r, 0) || changed
		left += r.Pods
	}
	return changed || left == 0 && cl.resize(wl.Revision, wl.Replicas)
}

// rollOnce grows the new ReplicaSet within the surge, or else shrinks the old ones while enough pods are available.
func (cl *Cluster) rollOnce(wl *world.Workload) (changed bool) {
	newest, total := wl.Revision, totalReplicas(wl)
	surge, unavailable := wl.Limits(wl.Replicas)
	if cl.resize(newest, min(newest.Replicas+max(wl.Replicas+surge-total, 0), wl.Replicas)) {
		return true
	}
	available, spare := map[*world.Revision]int{}, unavailable-wl.Replicas
	for _, p := range wl.ActivePods() {
		if cl.available(p) {
			available[p.Revision]++
			spare++
		}
	}
	// New pods that are not available yet use up the allowance, so that a broken rollout stalls.
	allowance := total - (wl.Replicas - unavailable) - (newest.Replicas - available[newest])
	if allowance <= 0 {
		return false
	}
	for _, r := range outdated(wl) {
		unhealthy := min(allowance, max(r.Replicas-available[r], 0))
		allowance -= unhealthy
		changed = cl.resize(r, r.Replicas-unhealthy) || changed
	}
	for _, r := range outdated(wl) {
		healthy := min(r.Replicas, max(spare, 0))
		spare -= healthy
		changed = cl.resize(r, r.Replicas-healthy) || changed
	}
	return changed
}

// scaleDeployment follows a change of replicas. During a rollout each ReplicaSet keeps its share.
func (cl *Cluster) scaleDeployment(wl *world.Workload, from int) {
	active := slices.DeleteFunc(slices.Clone(wl.Revisions), func(r *world.Revision) bool { return r.Replicas == 0 })
	switch {
	case len(active) == 1:
		active[0].Replicas = wl.Replicas
		return
	case len(active) == 0 && (len(wl.Revisions) == 1 || wl.Strategy.Paused):
		wl.Revision.Replicas = wl.Replicas
		return
	case len(active) == 0 || wl.Strategy.Type == manifest.Recreate:
		return
	}
	most := func(replicas int) int {
		surge, _ := wl.Limits(replicas)
		return (replicas + surge) * one(replicas > 0)
	}
	left := most(wl.Replicas) - totalReplicas(wl)
	growing := left > 0
	// The largest goes first. Of equals, the newest gains and the oldest loses.
	if growing {
		slices.Reverse(active)
	}
	slices.SortStableFunc(active, func(a, b *world.Revision) int { return b.Replicas - a.Replicas })
	for _, r := range active {
		if left == 0 {
			break
		}
		change := int(math.Round(float64(r.Replicas*most(wl.Replicas))/float64(max(most(from), 1)))) - r.Replicas
		if growing {
			change = min(change, left)
		} else {
			change = max(change, left)
		}
		r.Replicas, left = r.Replicas+change, left-change
	}
	active[0].Replicas = max(active[0].Replicas+left, 0)
}
