package world

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

// Revision is those of a workload's pods that are alike: one ReplicaSet of a Deployment, one Job of a
// CronJob, or one template of any other. Its Replicas is how many pods that ReplicaSet or Job wants now.
type Revision struct {
	manifest.Workload
	Of *Workload
	// Written is the manifest that it was made from.
	Written *manifest.Workload
	// Number counts the workload's templates from 1, and Restarts the deploys that changed no manifest.
	Number, Restarts int
	// Controller names the object that owns its pods. It is empty for a CronJob's template, which has none.
	Controller string
	Created    time.Duration
	Request    Resources
	// Nodes picks those whose labels and taints suit its pods.
	Nodes *manifest.NodeFilter
	// Budgets holds those that select its pods.
	Budgets []*Budget
	// Broken is set if its pods never turn ready, Failed once its Job has given up, and Retired once it has gone.
	Broken, Failed, Retired bool

	PodCounts
	// Queue holds the pending pods, oldest first.
	Queue []*Pod
}

// NewRevision returns the revision of an admitted manifest. It belongs to no workload yet.
func (w *World) NewRevision(spec *manifest.Workload) *Revision {
	w.noteRequests(spec)
	r := &Revision{Workload: *spec, Written: spec, Number: 1, Created: w.now, Request: w.resources(spec.Requests())}
	if spec.Cron == nil {
		r.Controller = spec.Owner
	}
	r.Request.Pods = 1
	r.Nodes = r.NodeFilter()
	return r
}

// AddRevision gives a workload one more revision, with no pods yet.
func (w *World) AddRevision(wl *Workload, r *Revision) {
	r.Of = wl
	wl.Revisions, w.Revisions = append(wl.Revisions, r), append(w.Revisions, r)
	w.cover(r)
}

// RetireRevision removes a revision that has no pods left.
func (w *World) RetireRevision(r *Revision) {
	// Copies, since a caller may be ranging over the old slices.
	without := func(all []*Revision) []*Revision {
		return slices.DeleteFunc(slices.Clone(all), func(other *Revision) bool { return other == r })
	}
	r.Retired = true
	r.Of.Revisions, w.Revisions = without(r.Of.Revisions), without(w.Revisions)
	for _, b := range r.Budgets {
		b.covers = without(b.covers)
	}
	w.Emit(Change{Kind: RevisionRetired, Workload: r.Of, Revision: r})
}

// Daemon reports whether its pods are a DaemonSet's.
func (r *Revision) Daemon() bool { return r.Kind == manifest.DaemonSet }

// Accepts reports whether such a node's labels and taints let its pods be placed on it.
func (r *Revision) Accepts(node NodeSpec) bool {
	cordon := scenarios.Taint{Key: corev1.TaintNodeUnschedulable, Effect: NoSchedule}
	return r.Nodes.Selects(node.Labels) && r.Nodes.Tolerates(node.Taints) &&
		(!node.Unschedulable || r.Toleration(cordon) != nil)
}

// StandIn returns a pod of the revision that is not in the cluster, to ask where one would fit.
func (r *Revision) StandIn() *Pod { return &Pod{Workload: r.Of, Revision: r} }
