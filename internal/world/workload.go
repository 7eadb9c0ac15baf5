package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/scenarios"
)

// Workload is a set of like pods and their controller.
type Workload struct {
	Spec      scenarios.Workload
	Namespace string
	// Bare is set if it is one pod, which nothing replaces.
	Bare bool
	// Replicas is how many pods it wants. A job's falls as its pods finish.
	Replicas int
	Selector map[string]string
	// Tolerations are the scenario's and those that Kubernetes adds.
	Tolerations []scenarios.Toleration
	Request     Resources

	// Active counts its pods that are not terminating. Of those, Pending wait for a node, Running
	// run, and Ready are ready as far as the control plane knows.
	Active, Pending, Running, Ready int
	// Serving counts those that both run and are ready.
	Serving int
	// Evicted counts the evictions granted, and Killed the times that a running pod was ended in any
	// other way against its workload's wish.
	Evicted, Killed int

	active map[*Pod]bool
	// queue holds the pending pods, oldest first.
	queue []*Pod
	// stuck is set if the last look found no node with room.
	stuck    bool
	launched int
	// vacancies holds the pods that have ended and have no successor yet.
	vacancies []*Pod
	service   serviceMeter
	// missed counts a DaemonSet's pods that have stopped serving on a node that was meant to stay.
	missed int
}

func (w *World) newWorkload(spec scenarios.Workload) *Workload {
	wl := &Workload{
		Spec:        spec,
		Namespace:   site.WorkloadNamespace,
		Replicas:    spec.Replicas,
		Selector:    w.Naming.NodeSelector(w.Scenario, spec),
		Tolerations: slices.Clone(spec.Tolerations),
		Request:     Resources{spec.CPU, spec.Memory, 1, w.extended(spec.Resources)},
		active:      map[*Pod]bool{},
	}
	var seconds *int64
	if spec.DaemonSet {
		wl.Replicas = 0
		wl.Tolerations = append(
			wl.Tolerations,
			scenarios.Toleration{Key: unschedulableTaint, Operator: "Exists", Effect: NoSchedule},
		)
	} else {
		seconds = new(int64(300))
	}
	for _, key := range []string{notReadyTaint, unreachableTaint} {
		if !wl.tolerates(scenarios.Taint{Key: key, Effect: NoExecute}) {
			wl.Tolerations = append(
				wl.Tolerations,
				scenarios.Toleration{Key: key, Operator: "Exists", Effect: NoExecute, TolerationSeconds: seconds},
			)
		}
	}
	return wl
}

func (wl *Workload) tolerates(taint scenarios.Taint) bool {
	return slices.ContainsFunc(wl.Tolerations, func(t scenarios.Toleration) bool { return t.Tolerates(taint) })
}

// Accepts reports whether the workload's pods may be placed on such a node, room aside.
func (wl *Workload) Accepts(node NodeSpec) bool {
	if !site.Matches(wl.Selector, node.Labels) {
		return false
	}
	for _, taint := range node.Taints {
		if taint.Effect != PreferNoSchedule && !wl.tolerates(taint) {
			return false
		}
	}
	return !node.Unschedulable || wl.tolerates(scenarios.Taint{Key: unschedulableTaint, Effect: NoSchedule})
}

// Present returns the workload's spec with the replicas that it wants now.
func (wl *Workload) Present() scenarios.Workload {
	spec := wl.Spec
	spec.Replicas = wl.Replicas
	return spec
}

// Queue returns the pending pods, oldest first.
func (wl *Workload) Queue() []*Pod { return wl.queue }

// Budget is the status of a disruption budget.
type Budget struct{ Expected, Healthy, Desired, Allowed int }

// Budget returns the status of the workload's disruption budget. It must have one.
func (wl *Workload) Budget() Budget {
	b := Budget{Expected: wl.Replicas, Healthy: wl.Ready}
	if wl.Spec.DaemonSet {
		b.Expected = wl.Active
	}
	b.Desired = wl.Spec.MinAvailable.Of(b.Expected)
	b.Allowed = max(b.Healthy-b.Desired, 0)
	return b
}

// Protected reports whether a disruption budget forbids the pod's eviction now.
func (p *Pod) Protected() bool {
	if p.Workload.Spec.MinAvailable == nil || p.Terminating || !p.Started {
		return false
	}
	b := p.Workload.Budget()
	if !p.Ready && b.Healthy >= b.Desired {
		return false
	}
	return b.Allowed == 0
}

// ScaleWorkload changes how many pods a workload wants.
func (w *World) ScaleWorkload(wl *Workload, replicas int) {
	from := wl.Replicas
	wl.service.catchUp(wl, w.now)
	wl.Replicas = replicas
	w.Emit(Change{Kind: WorkloadScaled, Workload: wl, From: from, To: replicas})
	if surplus := wl.Active - replicas; surplus > 0 {
		for _, p := range w.firstToGo(wl)[:surplus] {
			p.unwanted = true
			w.DeletePod(p, PodGrace)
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
		crowd[p.Node] += one(wl.Spec.RunFor == 0)
	}
	progress := func(p *Pod) int { return one(p.Node != nil) + one(p.Started) + one(p.Ready) }
	slices.SortStableFunc(pods, func(a, b *Pod) int {
		return cmp.Or(progress(a)-progress(b), crowd[b.Node]-crowd[a.Node], cmp.Compare(b.StartedAt, a.StartedAt))
	})
	return pods
}

func (w *World) replenish(wl *Workload) {
	if wl.Bare {
		wl.Replicas = wl.Active
	}
	for wl.Active < wl.Replicas {
		wl.queue = append(wl.queue, w.newPod(wl))
		w.wakeScheduler()
	}
}

// syncDaemons gives a node the DaemonSet pods that it lacks and has room for. They ignore the taint of
// a starting node, as the network plugin must, and so are there before any other pod.
func (w *World) syncDaemons(n *Node) {
	if n == nil || n.Removed {
		return
	}
	for _, wl := range w.Workloads {
		if !wl.Spec.DaemonSet || slices.ContainsFunc(n.Pods, func(p *Pod) bool { return p.Workload == wl }) {
			continue
		}
		spec := n.NodeSpec
		spec.Taints = slices.DeleteFunc(
			slices.Clone(spec.Taints),
			func(t scenarios.Taint) bool { return t.Key == notReadyTaint },
		)
		if wl.Accepts(spec) && n.Free().Holds(wl.Request) > 0 {
			w.bind(w.newPod(wl), n)
		}
	}
}
