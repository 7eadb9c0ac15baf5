package world

import "slices"

// startPod is the kubelet's part, once the pod's volumes are free. The first pods are ready at once.
func (w *World) startPod(p *Pod) {
	if p.awaitsVolume() {
		return
	}
	p.Started, p.StartedAt = true, w.now
	w.warmUp(p)
	if runFor := p.Workload.RunFor; runFor > 0 {
		w.As(Cause{}, func() { p.finish = w.After(runFor, func() { w.finishPod(p) }) })
	}
}

func (w *World) warmUp(p *Pod) {
	p.warming.Stop()
	p.cold, p.warm = false, !w.started || p.Workload.StartTime == 0
	if p.warm {
		return
	}
	w.As(Cause{}, func() {
		p.warming = w.After(p.Workload.StartTime, func() {
			p.warm = p.Node.Server.kubelet.heard
			w.touchPod(p, PodChanged)
		})
	})
}

// finishPod completes a job's pod, if there is a kubelet to say so.
func (w *World) finishPod(p *Pod) {
	if wl := p.Workload; p.Node.Server.kubelet.heard && !p.Node.Removed {
		p.Finished = true
		wl.service.catchUp(wl, w.now)
		if wl.Backlog > 0 {
			wl.Backlog--
		} else {
			wl.Replicas--
		}
		w.removePod(p)
	}
}

func (w *World) refreshPods(n *Node) {
	for _, p := range n.Pods {
		switch {
		case !n.Server.running:
			// A job's progress dies with its server.
			p.finish.Stop()
			p.finish, p.cold = nil, p.Started
		case p.cold && !p.Terminating:
			w.warmUp(p)
		}
		w.touchPod(p, PodChanged)
	}
}

// resumePods catches up with what a kubelet missed while it was silent or stopped.
func (w *World) resumePods(n *Node) {
	for _, p := range slices.Clone(n.Pods) {
		job := p.Workload.RunFor > 0
		switch {
		case p.Terminating:
			if !p.exit.Active() {
				w.removePod(p)
			}
		case !p.Started || job && p.finish == nil:
			w.startPod(p)
			w.touchPod(p, PodChanged)
		case job && !p.finish.Active():
			w.finishPod(p)
		case !p.warm && !p.warming.Active():
			p.warm = true
			w.touchPod(p, PodChanged)
		}
	}
}
