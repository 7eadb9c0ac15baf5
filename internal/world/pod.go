package world

import (
	"slices"
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/load/manifest"
)

// Pod is a Kubernetes pod.
type Pod struct {
	Name     string
	Workload *Workload
	// Revision has its template.
	Revision *Revision
	// Incarnation counts the pods that had its name before it.
	Incarnation int
	// Claims are those of its volumes: first those of its workload's ClaimTemplates, in order.
	Claims  []*Claim
	Created time.Duration
	// Lineage is the same for a pod and for all that replace it in turn.
	Lineage int
	// Queued is when it was created or, if it replaces a pod that never got a node, when that one was.
	Queued time.Duration
	// Node is nil until it is bound. It stays set if that Node is deleted.
	Node *Node
	// Bound is when it got its node, and BoundBy who set that off.
	Bound   time.Duration
	BoundBy Actor
	// Unschedulable is set once the scheduler has found no node for it.
	Unschedulable bool
	// Target is the one node that a DaemonSet's pod is for.
	Target *Node
	// Nominated is the node that a pending pod waits for, while pods that it outranks leave it.
	Nominated *Node
	// Started is set once its kubelet has started it, at StartedAt. Its phase is then Running.
	Started   bool
	StartedAt time.Duration
	// Running is the truth, and Ready what the control plane believes.
	Running, Ready bool
	// ReadyAt is when it last turned ready.
	ReadyAt time.Duration
	// Terminating is set once it is deleted, at DeletedAt and with Grace.
	Terminating      bool
	DeletedAt, Grace time.Duration
	Evicted          bool
	Preempted        bool
	// Ousted is the reason that taint eviction or pod garbage collection gave for deleting it.
	Ousted string
	// Finished is set on a job's pod that completed. It is removed at once, though its object stays.
	Finished bool
	Removed  bool
	// Unwanted is set if its own controller deleted it, and Superseded too if that was for a rollout.
	Unwanted, Superseded bool
	// Serial counts the pods that were made before it, and Ordinal those of its workload or is its place in its
	// StatefulSet.
	Serial, Ordinal int

	counted PodCounts
	// listed is set while it is among its workload's active pods.
	listed, missed bool
	// downSince is since when neither it nor a pod that it replaces has run.
	downSince time.Duration
}

// AddPod makes a pod, which takes the place of one that has gone if there is such. Record it once it is complete.
func (w *World) AddPod(r *Revision, ordinal int) *Pod {
	w.podCount++
	wl := r.Of
	p := &Pod{
		Name: r.Controller + "-" + strconv.Itoa(ordinal), Workload: wl, Revision: r,
		Created: w.now, Serial: w.podCount, Ordinal: ordinal,
	}
	if wl.Kind == manifest.Bare {
		p.Name, p.Incarnation = wl.Owner, wl.Launched
	}
	if !w.started {
		p.Created = -time.Minute
	}
	p.Lineage, p.Queued, p.downSince = p.Serial, p.Created, w.now
	vacancy := slices.IndexFunc(wl.vacancies, func(gone *Pod) bool {
		return wl.Kind != manifest.StatefulSet || gone.Ordinal == ordinal
	})
	if vacancy >= 0 {
		p.succeed(wl.vacancies[vacancy])
		wl.vacancies = slices.Delete(wl.vacancies, vacancy, vacancy+1)
	}
	wl.Launched++
	wl.active[p], p.listed = true, true
	return p
}

func (p *Pod) succeed(predecessor *Pod) {
	p.Lineage, p.downSince = predecessor.Lineage, predecessor.downSince
	if predecessor.Node == nil {
		p.Queued = predecessor.Queued
	}
}

// replaced reports whether the pod's end calls for another in its place.
func (p *Pod) replaced() bool {
	return !p.Finished && !p.Unwanted && p.Workload.Kind != manifest.Bare && !p.Workload.Daemon()
}

// longAgo is for how long the first pods have been ready.
const longAgo = time.Hour

// RecordPod says whether a pod now runs and is ready, brings its workload's counts up to date, and enters the change.
func (w *World) RecordPod(p *Pod, kind Kind, running, ready bool) {
	c := Change{Kind: kind, Workload: p.Workload, Pod: p}
	if p.Node != nil {
		c.Group = p.Node.Server.Group
	}
	wasRunning := p.Running
	if ready && !p.Ready {
		p.ReadyAt = w.now
		if !w.started {
			p.ReadyAt = -longAgo
		}
	}
	p.Running, p.Ready = running, ready
	now := PodCounts{Pods: one(!p.Removed), Stopping: one(p.Terminating && running)}
	if !p.Terminating && !p.Removed {
		now.Active, now.Pending = 1, one(p.Node == nil)
		now.Running, now.Ready, now.Serving = one(running), one(ready), one(running && ready)
	}
	c.Cut = p.counted.Serving > now.Serving && !p.Finished && !p.Unwanted
	w.meterPod(p, now, wasRunning)
	wl, change := p.Workload, now
	change.add(p.counted, -1)
	wl.add(change, +1)
	p.Revision.add(change, +1)
	w.Pending += change.Pending
	p.counted = now
	if now.Active == 0 && p.listed {
		p.listed = false
		delete(wl.active, p)
		if p.replaced() && (wl.Kind != manifest.StatefulSet || p.Ordinal < wl.Replicas) {
			wl.vacancies = append(wl.vacancies, p)
		}
	}
	w.Emit(c)
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}
