package cluster

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
)

// podRuntime is what is under way for a pod that has a node.
type podRuntime struct {
	// warm is set once it has taken its time to start, and cold while its server is off.
	warm, cold                         bool
	warming, finish, exit, taintExpiry *world.Timer
}

// runtimeOf returns nothing that lasts for a pod that has no node, or has gone.
func (cl *Cluster) runtimeOf(p *world.Pod) *podRuntime {
	if r := cl.runtimes[p]; r != nil {
		return r
	}
	return &podRuntime{}
}

// startPod is the kubelet's part, once the pod's volumes are free. The first pods are ready at once.
func (cl *Cluster) startPod(p *world.Pod) {
	if cl.awaitsVolume(p) || !cl.takeAddress(p) {
		return
	}
	p.Started, p.StartedAt = true, cl.Now()
	cl.warmUp(p)
	if runFor := p.Revision.RunFor; runFor > 0 {
		cl.As(world.Cause{}, func() { cl.runtimeOf(p).finish = cl.After(runFor, func() { cl.finishPod(p) }) })
	}
}

func (cl *Cluster) warmUp(p *world.Pod) {
	r := cl.runtimeOf(p)
	r.warming.Stop()
	r.cold, r.warm = false, !cl.Started() || p.Revision.StartTime == 0
	if r.warm {
		return
	}
	cl.As(world.Cause{}, func() {
		r.warming = cl.After(p.Revision.StartTime, func() {
			r.warm = p.Node.Server.Kubelet.Heard
			cl.touchPod(p, world.PodChanged)
		})
	})
}

func (cl *Cluster) refreshPods(n *world.Node) {
	for _, p := range n.Pods {
		r := cl.runtimeOf(p)
		switch {
		case !n.Server.State.Running:
			// A job's progress dies with its server.
			r.finish.Stop()
			r.finish, r.cold = nil, p.Started
		case r.cold && !p.Terminating:
			cl.warmUp(p)
		}
		cl.touchPod(p, world.PodChanged)
	}
}

// resumePods catches up with what a kubelet missed while it was silent or stopped.
func (cl *Cluster) resumePods(n *world.Node) {
	cl.unmount(n)
	for _, p := range slices.Clone(n.Pods) {
		r := cl.runtimeOf(p)
		job := p.Revision.RunFor > 0
		switch {
		case p.Terminating:
			if !r.exit.Active() {
				cl.removePod(p)
			}
		case !p.Started || job && r.finish == nil:
			cl.startPod(p)
			cl.touchPod(p, world.PodChanged)
		case job && !r.finish.Active():
			cl.finishPod(p)
		case !r.warm && !r.warming.Active():
			r.warm = true
			cl.touchPod(p, world.PodChanged)
		}
	}
}
