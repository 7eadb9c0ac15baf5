package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/load/manifest"
)

// Workload is a controller and all its pods, across rollouts. What a pod asks of a node is in its own Revision.
type Workload struct {
	// Revision is the newest template.
	*Revision
	// Revisions holds those that have not been retired, oldest first.
	Revisions []*Revision
	// Replicas is how many pods it wants now, which for a job falls as its pods finish.
	Replicas int

	PodCounts
	// Evicted counts the evictions granted. Killed counts the times that a running pod was ended in
	// any other way against its workload's wish, or was not given the time that it needs to stop.
	Evicted, Killed int
	// Launched counts the pods that it has made, and Queue holds the pending ones, oldest first.
	Launched int
	Queue    []*Pod
	// FailedJobs counts the times that a Job of it has given up.
	FailedJobs int

	active map[*Pod]bool
	// vacancies holds the pods that have ended and have no successor yet.
	vacancies []*Pod
	service   serviceMeter
	// missed counts a DaemonSet's pods that have stopped serving, or do not fit, on a node that was meant to stay.
	missed int
}

// PodCounts counts some pods by their state.
type PodCounts struct {
	// Pods counts all that exist, and Active those that are not terminating. Of the active ones, Pending
	// wait for a node, Running run, and Ready are ready as far as the control plane knows.
	Pods, Active, Pending, Running, Ready int
	// Serving counts the active ones that both run and are ready, and Stopping the terminating ones that still run.
	Serving, Stopping int
}

func (c *PodCounts) add(other PodCounts, sign int) {
	c.Pods += sign * other.Pods
	c.Active += sign * other.Active
	c.Pending += sign * other.Pending
	c.Running += sign * other.Running
	c.Ready += sign * other.Ready
	c.Serving += sign * other.Serving
	c.Stopping += sign * other.Stopping
}

// AddWorkload puts a workload in the cluster, with its first revision and no pods yet.
func (w *World) AddWorkload(first *Revision) *Workload {
	if first.Cron != nil {
		first.Replicas = 0
	}
	wl := &Workload{Revision: first, Replicas: first.Replicas, active: map[*Pod]bool{}}
	wl.service.born, wl.service.since = w.now, w.now
	w.Workloads, w.workloads[wl.Name] = append(w.Workloads, wl), cmp.Or(w.workloads[wl.Name], wl)
	w.AddRevision(wl, first)
	return wl
}

// SetReplicas changes how many pods a workload wants, and leaves the rest to its controller.
func (w *World) SetReplicas(wl *Workload, replicas int) {
	wl.service.catchUp(wl, w.now)
	wl.Replicas = replicas
	if wl.Kind == manifest.StatefulSet {
		wl.vacancies = slices.DeleteFunc(wl.vacancies, func(p *Pod) bool { return p.Ordinal >= replicas })
	} else {
		wl.vacancies = wl.vacancies[:min(len(wl.vacancies), max(replicas-wl.Active, 0))]
	}
}

// ActivePods returns the pods that are not terminating, oldest first.
func (wl *Workload) ActivePods() []*Pod {
	return slices.SortedFunc(maps.Keys(wl.active), func(a, b *Pod) int { return cmp.Compare(a.Serial, b.Serial) })
}

// Updated counts the active pods that have the newest template.
func (wl *Workload) Updated() (pods int) {
	for _, r := range wl.Revisions {
		pods += r.Active * one(r.Number == wl.Number)
	}
	return pods
}
