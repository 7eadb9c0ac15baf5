package cluster

import "github.com/simrun/simrun/internal/world"

// finishPod completes a job's pod, if there is a kubelet to say so.
func (cl *Cluster) finishPod(p *world.Pod) {
	if wl := p.Workload; p.Node.Server.Kubelet.Heard && !p.Node.Removed {
		p.Finished = true
		if wl.Backlog > 0 {
			wl.Backlog--
		} else {
			cl.SetReplicas(wl, wl.Replicas-1)
		}
		cl.removePod(p)
	}
}
