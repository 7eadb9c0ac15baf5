package world

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

// Workload is a set of like pods and their controller. Its Replicas is how many it wants now, which
// for a job falls as its pods finish.
type Workload struct {
	manifest.Workload
	Request Resources
	// Nodes picks those whose labels and taints suit its pods.
	Nodes *manifest.NodeFilter
	// Budgets holds those that select its pods.
	Budgets []*Budget

	// Active counts its pods that are not terminating. Of those, Pending wait for a node, Running
	// run, and Ready are ready as far as the control plane knows.
	Active, Pending, Running, Ready int
	// Serving counts those that both run and are ready.
	Serving int
	// Evicted counts the evictions granted. Killed counts the times that a running pod was ended in
	// any other way against its workload's wish, or was not given the time that it needs to stop.
	Evicted, Killed int
	// Launched counts the pods that it has made, and Queue holds the pending ones, oldest first.
	Launched int
	Queue    []*Pod

	active map[*Pod]bool
	// vacancies holds the pods that have ended and have no successor yet.
	vacancies []*Pod
	service   serviceMeter
	// missed counts a DaemonSet's pods that have stopped serving on a node that was meant to stay.
	missed int
}

// NewWorkload returns a workload that is not in the cluster yet.
func (w *World) NewWorkload(spec *manifest.Workload) *Workload {
	wl := &Workload{Workload: *spec, Request: w.resources(spec.Requests()), active: map[*Pod]bool{}}
	wl.Request.Pods = 1
	wl.Nodes = wl.NodeFilter()
	return wl
}

// Daemon reports whether the workload is a DaemonSet.
func (wl *Workload) Daemon() bool { return wl.Kind == manifest.DaemonSet }

// Accepts reports whether such a node's labels and taints let the workload's pods be placed on it.
func (wl *Workload) Accepts(node NodeSpec) bool {
	cordon := scenarios.Taint{Key: corev1.TaintNodeUnschedulable, Effect: NoSchedule}
	return wl.Nodes.Selects(node.Labels) && wl.Nodes.Tolerates(node.Taints) &&
		(!node.Unschedulable || wl.Toleration(cordon) != nil)
}

// AddWorkload puts a workload in the cluster, with no pods yet.
func (w *World) AddWorkload(wl *Workload) {
	w.Workloads = append(w.Workloads, wl)
	w.cover(wl)
}

// SetReplicas changes how many pods a workload wants, and leaves the rest to its controller.
func (w *World) SetReplicas(wl *Workload, replicas int) {
	wl.service.catchUp(wl, w.now)
	wl.Replicas = replicas
	wl.vacancies = slices.DeleteFunc(wl.vacancies, func(p *Pod) bool { return p.Ordinal >= replicas })
}

// ActivePods returns the pods that are not terminating, oldest first.
func (wl *Workload) ActivePods() []*Pod {
	return slices.SortedFunc(maps.Keys(wl.active), func(a, b *Pod) int { return cmp.Compare(a.Serial, b.Serial) })
}
