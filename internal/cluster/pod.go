package cluster

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// newPod makes a pod, which the caller must bind or enqueue. Only a DaemonSet's has a target.
func (cl *Cluster) newPod(r *world.Revision, ordinal int, target *world.Node) *world.Pod {
	p := cl.AddPod(r, ordinal)
	if earlier := cl.controllers[r.Of].ordinals; ordinal < len(earlier) && earlier[ordinal] != nil {
		p.Incarnation = earlier[ordinal].Incarnation + 1
	}
	p.Target, p.Claims = target, cl.claimsOf(p)
	cl.touchPod(p, world.PodCreated)
	return p
}

// CreateBarePod creates the one pod of a revision from AdmitBarePod. It waits for the scheduler unless a node is given.
func (cl *Cluster) CreateBarePod(r *world.Revision, node *world.Node) {
	cl.addWorkload(r)
	if p := cl.newPod(r, 0, nil); node != nil {
		cl.bind(p, node)
	} else {
		cl.enqueue(p)
	}
}

// touchPod works out whether a pod runs and is ready, and enters the change.
func (cl *Cluster) touchPod(p *world.Pod, kind world.Kind) {
	n, wasReady := p.Node, p.Ready
	there := n != nil && !p.Removed
	running := there && p.Started && n.Server.State.Running
	ready := there && cl.runtimeOf(p).warm && n.Ready == world.True && !p.Revision.Broken
	if kind == world.PodChanged && running == p.Running && ready == p.Ready {
		return
	}
	cl.RecordPod(p, kind, running, ready)
	if wl := p.Workload; ready != wasReady && cl.Started() && (wl.Ordered || len(wl.Revisions) > 1) {
		cl.lookAgain(wl, 0)
	}
}

func (cl *Cluster) bind(p *world.Pod, n *world.Node) {
	cl.dequeue(p)
	cl.runtimes[p] = &podRuntime{}
	p.Node, p.Bound, p.BoundBy, p.Unschedulable = n, cl.Now(), cl.Cause().Actor, false
	n.Pods = append(n.Pods, p)
	cl.bindClaims(p)
	cl.occupy(p, n, +1)
	if n.Server.Kubelet.Heard {
		cl.startPod(p)
	}
	cl.touchPod(p, world.PodBound)
	cl.checkTolerations(p)
}

// Evict deletes a pod unless its disruption budget forbids that.
func (cl *Cluster) Evict(p *world.Pod, grace time.Duration) (granted bool) {
	if cl.RefusesEviction(p) {
		return false
	}
	if !p.Terminating && !p.Removed {
		p.Evicted = true
		p.Workload.Evicted++
	}
	cl.DeletePod(p, grace)
	return true
}

// DeletePod deletes a pod, which its owner replaces. It stays, terminating, until its kubelet has
// ended it, unless it has no node or no grace.
func (cl *Cluster) DeletePod(p *world.Pod, grace time.Duration) {
	r := cl.runtimeOf(p)
	if p.Node == nil || grace <= 0 {
		cl.removePod(p)
		return
	}
	if p.Terminating || p.Removed {
		return
	}
	cl.tally(p, p.Node, -1)
	p.Terminating, p.DeletedAt, p.Grace = true, cl.Now(), grace
	cl.tally(p, p.Node, +1)
	r.finish.Stop()
	r.warming.Stop()
	cl.touchPod(p, world.PodTerminating)
	r.exit = cl.After(min(grace, p.Revision.StopTime), func() {
		if p.Node.Server.Kubelet.Heard && !p.Node.Removed {
			cl.removePod(p)
		}
	})
	if policy := p.Revision.Job; policy != nil && !policy.AwaitsEnd {
		cl.countFailure(p)
	}
	cl.syncOwner(p)
}

func (cl *Cluster) removePod(p *world.Pod) {
	r := cl.runtimeOf(p)
	if p.Removed {
		return
	}
	p.Removed = true
	r.warming.Stop()
	r.finish.Stop()
	r.exit.Stop()
	r.taintExpiry.Stop()
	delete(cl.runtimes, p)
	n := p.Node
	if n == nil {
		cl.dequeue(p)
	} else {
		n.Pods = without(n.Pods, p)
		cl.occupy(p, n, -1)
	}
	cl.touchPod(p, world.PodRemoved)
	if n != nil {
		cl.offer(n)
		cl.releaseClaims(p)
	}
	switch policy := p.Revision.Job; {
	case p.Target != nil:
		cl.stateOf(p.Target).daemons = without(cl.stateOf(p.Target).daemons, p)
	case p.Finished:
		cl.countSuccess(p.Revision)
	case policy != nil && (policy.AwaitsEnd || !p.Terminating):
		cl.countFailure(p)
	}
	cl.syncOwner(p)
}

// syncOwner has a pod's controller follow its deletion.
func (cl *Cluster) syncOwner(p *world.Pod) {
	if p.Target != nil {
		cl.syncDaemon(p.Workload, p.Target)
	}
	cl.sync(p.Workload)
}

// without searches from the end, since it is mostly the newest pods that go.
func without(pods []*world.Pod, p *world.Pod) []*world.Pod {
	for i, other := range slices.Backward(pods) {
		if other == p {
			return slices.Delete(pods, i, i+1)
		}
	}
	return pods
}
