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

	rules  rules
	active map[*Pod]bool
	// queue holds the pending pods, oldest first.
	queue []*Pod
	// stuck is set if the last look found no node, and only the nodes offered since can have changed that.
	stuck    bool
	launched int
	// vacancies holds the pods that have ended and have no successor yet.
	vacancies []*Pod
	// ordinals holds the latest pod of each of a StatefulSet's names.
	ordinals []*Pod
	service  serviceMeter
	// missed counts a DaemonSet's pods that have stopped serving on a node that was meant to stay.
	missed int
}

func (w *World) newWorkload(spec *manifest.Workload) *Workload {
	wl := &Workload{Workload: *spec, Request: w.resources(spec.Requests()), active: map[*Pod]bool{}}
	wl.Request.Pods = 1
	wl.rules = ownRules(&wl.Workload)
	return wl
}

// Daemon reports whether the workload is a DaemonSet.
func (wl *Workload) Daemon() bool { return wl.Kind == manifest.DaemonSet }

// Accepts reports whether such a node's labels and taints let the workload's pods be placed on it.
func (wl *Workload) Accepts(node NodeSpec) bool {
	cordon := scenarios.Taint{Key: corev1.TaintNodeUnschedulable, Effect: NoSchedule}
	return wl.rules.nodes.Selects(node.Labels) && wl.rules.nodes.Tolerates(node.Taints) &&
		(!node.Unschedulable || wl.Toleration(cordon) != nil)
}

// Queue returns the pending pods, oldest first.
func (wl *Workload) Queue() []*Pod { return wl.queue }

// ScaleWorkload changes how many pods a workload wants.
func (w *World) ScaleWorkload(wl *Workload, replicas int) {
	from := wl.Replicas
	wl.service.catchUp(wl, w.now)
	wl.Replicas = replicas
	w.Emit(Change{Kind: WorkloadScaled, Workload: wl, From: from, To: replicas})
	if surplus := wl.Active - replicas; surplus > 0 && wl.Kind != manifest.StatefulSet {
		for _, p := range w.firstToGo(wl)[:surplus] {
			p.unwanted = true
			w.DeletePod(p, wl.Grace())
		}
	}
	w.replenish(wl)
}

// firstToGo ranks a workload's pods as its controller does when it shrinks. A node's crowd is counted
// once, before any pod has gone.
func (w *World) firstToGo(wl *Workload) []*Pod {
	pods := slices.SortedFunc(maps.Keys(wl.active), func(a, b *Pod) int { return cmp.Compare(b.seq, a.seq) })
	if w.Model.Choice(scaleInOrder) == scenarios.Newest {
		return pods
	}
	crowd := map[*Node]int{}
	for _, p := range pods {
		// The Job controller takes no account of crowds.
		crowd[p.Node] += one(wl.Kind != manifest.Job)
	}
	progress := func(p *Pod) int { return one(p.Node != nil) + one(p.Started) + one(p.Ready) }
	slices.SortStableFunc(pods, func(a, b *Pod) int {
		return cmp.Or(progress(a)-progress(b), crowd[b.Node]-crowd[a.Node], cmp.Compare(b.StartedAt, a.StartedAt))
	})
	return pods
}

// replenish is the workload's controller, which makes up for the pods that are missing.
func (w *World) replenish(wl *Workload) {
	switch {
	case wl.Kind == manifest.StatefulSet:
		w.syncOrdinals(wl)
		return
	case wl.Kind == manifest.Bare && wl.launched > 0:
		wl.Replicas = wl.Active
	}
	for wl.Active < wl.Replicas {
		w.enqueue(w.newPod(wl, wl.launched))
	}
}

func (w *World) enqueue(p *Pod) {
	p.Workload.queue = append(p.Workload.queue, p)
	w.wakeScheduler()
}

// syncDaemons gives a node the DaemonSet pods that it lacks and has room for. They ignore the taint of
// a starting node, as the network plugin must, and so are there before any other pod.
func (w *World) syncDaemons(n *Node) {
	if n == nil || n.Removed {
		return
	}
	for _, wl := range w.daemons {
		if slices.ContainsFunc(n.Pods, func(p *Pod) bool { return p.Workload == wl }) {
			continue
		}
		spec := n.NodeSpec
		spec.Taints = slices.DeleteFunc(slices.Clone(spec.Taints), func(t scenarios.Taint) bool {
			return t.Key == corev1.TaintNodeNotReady
		})
		if wl.Accepts(spec) && w.HasPlaceFor(&Pod{Workload: wl}, n) {
			w.bind(w.newPod(wl, wl.launched), n)
		}
	}
}
