package cluster

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func (cl *Cluster) newPod(wl *world.Workload, ordinal int) *world.Pod {
	p := cl.AddPod(wl, ordinal)
	if earlier := cl.ordinals[wl]; ordinal < len(earlier) && earlier[ordinal] != nil {
		p.Incarnation = earlier[ordinal].Incarnation + 1
	}
	p.Claims = cl.claimsOf(p)
	cl.touchPod(p, world.PodCreated)
	return p
}

// CreateBarePod creates the one pod of a workload from AdmitBarePod. It waits for the scheduler unless a node is given.
func (cl *Cluster) CreateBarePod(wl *world.Workload, node *world.Node) {
	cl.addWorkload(wl)
	if p := cl.newPod(wl, 0); node != nil {
		cl.bind(p, node)
	} else {
		cl.enqueue(p)
	}
}

// touchPod works out whether a pod runs and is ready, and enters the change.
func (cl *Cluster) touchPod(p *world.Pod, kind world.Kind) {
	n, wasReady := p.Node, p.Ready
	there := n != nil && !p.Removed
	running, ready := there && p.Started && n.Server.State.Running, there && cl.runtimeOf(p).warm && n.Ready == world.True
	if kind == world.PodChanged && running == p.Running && ready == p.Ready {
		return
	}
	cl.RecordPod(p, kind, running, ready)
	if wl := p.Workload; wl.Ordered && ready && !wasReady && cl.Started() {
		cl.After(0, func() { cl.replenish(wl) })
	}
}

func (cl *Cluster) bind(p *world.Pod, n *world.Node) {
	cl.withdraw(p)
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
	r.exit = cl.After(min(grace, p.Workload.StopTime), func() {
		if p.Node.Server.Kubelet.Heard && !p.Node.Removed {
			cl.removePod(p)
		}
	})
	cl.replenish(p.Workload)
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
	wl, n := p.Workload, p.Node
	if n == nil {
		wl.Queue = without(wl.Queue, p)
		cl.withdraw(p)
	} else {
		n.Pods = without(n.Pods, p)
		cl.occupy(p, n, -1)
	}
	cl.touchPod(p, world.PodRemoved)
	if n != nil {
		cl.syncDaemons(n)
		cl.offer(n)
		cl.releaseClaims(p)
	}
	cl.replenish(wl)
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
