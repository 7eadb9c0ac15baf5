package cluster

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// controller is what a workload's controller remembers.
type controller struct {
	// syncing is set while it acts, and again once what it does calls for another look.
	syncing, again bool
	// look is its next look at a rollout, which is due at lookAt.
	look   *world.Timer
	lookAt time.Duration
	// deployedBy is who began the latest rollout, and templates counts those that there have been.
	deployedBy world.Cause
	templates  int

	// ordinals holds the latest pod of each of a StatefulSet's names. current is the revision that all once had.
	ordinals []*world.Pod
	current  *world.Revision
	// tick is a CronJob's next time, and due the latest that it has not acted on, or Never.
	tick *world.Timer
	due  time.Duration
}

func (cl *Cluster) addWorkload(first *world.Revision) *world.Workload {
	wl := cl.AddWorkload(first)
	cl.controllers[wl] = &controller{templates: 1, current: first, due: world.Never}
	if wl.Daemon() {
		cl.daemons = append(cl.daemons, wl)
		cl.RoomEdits++
	}
	cl.relate(first)
	return wl
}

// launch has a new workload's controller make its first pods.
func (cl *Cluster) launch(wl *world.Workload) {
	cl.Emit(world.Change{Kind: world.WorkloadScaled, Workload: wl, To: wl.Replicas})
	switch {
	case wl.Cron != nil:
		cl.awaitSchedule(wl)
	case wl.Kind == manifest.Job:
		cl.startJob(wl.Revision)
	case wl.Daemon() && cl.Started():
		cl.eachNode(func(n *world.Node) { cl.syncDaemon(wl, n) })
	}
	cl.sync(wl)
}

// sync has a workload's controller make the pods that are missing, and delete those that are too many.
func (cl *Cluster) sync(wl *world.Workload) {
	c := cl.controllers[wl]
	c.again = true
	if c.syncing {
		return
	}
	for c.syncing = true; c.again; {
		c.again = false
		switch wl.Kind {
		case manifest.ReplicaSet:
			cl.syncReplicaSets(wl)
		case manifest.StatefulSet:
			cl.syncStatefulSet(wl)
		case manifest.Job:
			cl.syncJobs(wl)
		case manifest.Bare:
			if wl.Launched == 0 {
				cl.enqueue(cl.newPod(wl.Revision, 0, nil))
			}
			cl.SetReplicas(wl, wl.Active)
		}
	}
	c.syncing = false
	if len(wl.Revisions) > 1 && wl.Kind != manifest.Job {
		cl.lookAgain(wl, 0)
	}
}

// lookAgain has the controller look after a delay, unless it is about to. So a rollout costs one look for all that
// an instant brings. What it then does is put down to whoever began the rollout.
func (cl *Cluster) lookAgain(wl *world.Workload, delay time.Duration) {
	c := cl.controllers[wl]
	if c.look.Active() && c.lookAt <= cl.Now()+delay {
		return
	}
	c.look.Stop()
	c.lookAt = cl.Now() + delay
	cl.As(c.deployedBy, func() { c.look = cl.After(delay, func() { cl.rollOut(wl) }) })
}

func (cl *Cluster) rollOut(wl *world.Workload) {
	c := cl.controllers[wl]
	switch {
	case wl.Kind == manifest.StatefulSet:
		cl.updateStatefulSet(wl)
	case wl.Daemon():
		cl.updateDaemonSet(wl)
	case wl.Deployment():
		cl.updateDeployment(wl)
	case wl.Kind == manifest.Job:
		return
	}
	for _, r := range wl.Revisions {
		needed := wl.Deployment() && r.Replicas > 0 || wl.Kind == manifest.StatefulSet && r == c.current
		if r != wl.Revision && r.Pods == 0 && !needed {
			cl.retire(r)
		}
	}
}

func (cl *Cluster) retire(r *world.Revision) {
	cl.RetireRevision(r)
	cl.unrelate(r)
	delete(cl.jobs, r)
}

// available reports whether a pod has been ready for its workload's minReadySeconds. If it only needs more
// time, the controller looks again then.
func (cl *Cluster) available(p *world.Pod) bool {
	if !p.Ready || p.Terminating {
		return false
	}
	left := p.ReadyAt + p.Workload.Strategy.MinReady - cl.Now()
	if left > 0 {
		cl.lookAgain(p.Workload, left)
	}
	return left <= 0
}

// dismiss deletes a pod that its controller no longer wants.
func (cl *Cluster) dismiss(p *world.Pod) {
	if !p.Terminating && !p.Removed {
		p.Unwanted = true
		cl.DeletePod(p, p.Revision.Grace())
	}
}

// supersede deletes a pod for a rollout.
func (cl *Cluster) supersede(p *world.Pod) {
	p.Superseded = p.Superseded || !p.Terminating
	cl.dismiss(p)
}

// ScaleWorkload changes how many pods a workload wants, and reports whether that is a change.
func (cl *Cluster) ScaleWorkload(wl *world.Workload, replicas int) bool {
	return cl.scale(wl, replicas, "")
}

// Follow is ScaleWorkload for one point of a curve.
func (cl *Cluster) Follow(wl *world.Workload, replicas int) {
	cl.scale(wl, replicas, fmt.Sprintf("%s follows its curve from %d to %d", wl.Name, wl.Replicas, replicas))
}

// scale is ScaleWorkload with words for the story, which a step does not need.
func (cl *Cluster) scale(wl *world.Workload, replicas int, text string) bool {
	from := wl.Replicas
	if from == replicas || wl.Failed || wl.Retired {
		return false
	}
	cl.SetReplicas(wl, replicas)
	if wl.Deployment() {
		cl.scaleDeployment(wl, from)
	} else {
		wl.Revision.Replicas = replicas
	}
	if wl.Kind == manifest.Job {
		// The pods that a suspended Job starts with come out of those that it has to run.
		wl.Backlog = max(wl.Backlog-replicas*one(from == 0), 0)
		cl.startJob(wl.Revision)
	}
	cl.Emit(world.Change{Kind: world.WorkloadScaled, Workload: wl, From: from, To: replicas, Text: text})
	cl.sync(wl)
	return true
}

// Deploy is kubectl rollout restart. If broken is set, the new pods never turn ready.
func (cl *Cluster) Deploy(wl *world.Workload, broken bool) {
	r := cl.revise(wl, wl.Written)
	r.Restarts, r.Broken = wl.Restarts+1, broken
	cl.addRevision(wl, r)
	cl.promote(r)
}

// revise returns a workload's next template, with labels that tell its pods from those before.
func (cl *Cluster) revise(wl *world.Workload, written *manifest.Workload) *world.Revision {
	c := cl.controllers[wl]
	c.templates++
	spec, controller := written.Revised(c.templates)
	r := cl.NewRevision(spec)
	r.Written, r.Number, r.Restarts, r.Controller, r.Replicas = written, c.templates, wl.Restarts, controller, wl.Replicas
	if wl.Deployment() || wl.Cron != nil {
		r.Replicas = 0
	}
	return r
}

func (cl *Cluster) addRevision(wl *world.Workload, r *world.Revision) {
	cl.AddRevision(wl, r)
	cl.relate(r)
}

// promote makes a revision the newest, which the controller then rolls out.
func (cl *Cluster) promote(r *world.Revision) {
	wl := r.Of
	if !wl.Deployment() && wl.Cron == nil {
		r.Replicas = wl.Replicas
	}
	wl.Revision, cl.controllers[wl].deployedBy = r, cl.Cause()
	cl.Emit(world.Change{Kind: world.RevisionChanged, Workload: wl, Revision: r})
	if wl.Daemon() {
		cl.RoomEdits++
		cl.eachNode(func(n *world.Node) { cl.syncDaemon(wl, n) })
	}
	cl.sync(wl)
}

// podsOf returns a revision's pods that are not terminating, oldest first.
func podsOf(r *world.Revision) []*world.Pod {
	return slices.DeleteFunc(r.Of.ActivePods(), func(p *world.Pod) bool { return p.Revision != r })
}
