package cluster

import (
	"slices"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Apply is kubectl apply, and reports whether it changed anything. The error is the first mistake, such as
// a claim that an earlier step should have made.
func (cl *Cluster) Apply(step *scenarios.Apply) (changed bool, err error) {
	applied := cl.Manifests.Apply("apply", step)
	if err := applied.Err(); err != nil {
		return false, err
	}
	for _, b := range applied.Budgets {
		cl.PutBudget(b.PodDisruptionBudget)
	}
	cl.Emit(world.Change{Kind: world.ObjectsApplied})
	cl.addStorage(applied.Volumes, applied.Claims)
	changed = applied.Changed
	for _, spec := range applied.Workloads {
		if wl := cl.Workload(spec.Name); wl != nil {
			changed = cl.update(wl, spec) || changed
		} else {
			changed = true
			cl.launch(cl.addWorkload(cl.NewRevision(spec)))
		}
	}
	for _, spec := range applied.Scalers {
		cl.putScaler(spec)
	}
	return changed, nil
}

// update brings a workload to a new manifest.
func (cl *Cluster) update(wl *world.Workload, spec *manifest.Workload) (changed bool) {
	before := wl.Written
	switch {
	case wl.Kind == manifest.Bare:
		if wl.Pods > 0 {
			return false
		}
		cl.SetReplicas(wl, 1)
		cl.enqueue(cl.newPod(wl.Revision, wl.Launched, nil))
		return true
	case wl.Kind == manifest.Job && wl.Cron == nil:
		return cl.updateJob(wl, spec)
	}
	// A template that an older revision still has is a rollback, which keeps that one's pods.
	r := wl.Revision
	if !r.Written.SameTemplate(spec) {
		i := slices.IndexFunc(wl.Revisions, func(old *world.Revision) bool {
			return wl.Cron == nil && old.Restarts == wl.Restarts && old.Written.SameTemplate(spec)
		})
		if i >= 0 {
			r = wl.Revisions[i]
		} else {
			r = cl.revise(wl, spec)
			cl.addRevision(wl, r)
		}
	}
	changed = r != wl.Revision || !before.SameSettings(spec)
	r.Written, r.Strategy, r.Cron, r.Job = spec, spec.Strategy, spec.Cron, spec.Job
	if changed {
		cl.promote(r)
	}
	switch {
	case wl.Cron != nil:
		cl.awaitSchedule(wl)
		cl.runIfDue(wl)
	// A manifest that never had replicas leaves them alone. One that loses them is back at the default.
	case !wl.Daemon() && (spec.StatesReplicas || before.StatesReplicas):
		changed = cl.ScaleWorkload(wl, spec.Replicas) || changed
	}
	return changed
}

// updateJob makes a Job anew if it has been deleted. Of one that is there, only how many pods run at once can change.
func (cl *Cluster) updateJob(wl *world.Workload, spec *manifest.Workload) (changed bool) {
	if wl.Retired {
		r := cl.revise(wl, spec)
		r.Replicas = spec.Replicas
		cl.addRevision(wl, r)
		wl.Revision = r
		cl.SetReplicas(wl, r.Replicas)
		cl.launch(wl)
		return true
	}
	before := wl.Written
	wl.Written = spec
	switch {
	case spec.Job == nil:
		return cl.ScaleWorkload(wl, spec.Replicas)
	case cl.jobs[wl.Revision].over || wl.Failed || before.Replicas == spec.Replicas:
		return false
	case spec.Job.UntilAnySucceeds:
		return cl.ScaleWorkload(wl, spec.Replicas)
	}
	left := wl.Replicas + wl.Backlog
	changed = cl.ScaleWorkload(wl, min(left, spec.Replicas))
	wl.Backlog = left - wl.Replicas
	return changed
}
