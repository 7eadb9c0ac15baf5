package loop

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// resources are millicores, bytes and a count of pods.
type resources struct{ cpu, memory, pods int64 }

func (r resources) plus(other resources) resources {
	return resources{r.cpu + other.cpu, r.memory + other.memory, r.pods + other.pods}
}

func request(spec *corev1.PodSpec) resources {
	r := resources{pods: 1}
	for i := range spec.Containers {
		requests := spec.Containers[i].Resources.Requests
		r = r.plus(resources{cpu: requests.Cpu().MilliValue(), memory: requests.Memory().Value()})
	}
	return r
}

// bin is a node, real or imagined, on which the loop tries out placements.
type bin struct {
	node       *corev1.Node
	size, used resources
}

func newBin(n *corev1.Node, pods []*corev1.Pod) bin {
	all := n.Status.Allocatable
	b := bin{node: n, size: resources{all.Cpu().MilliValue(), all.Memory().Value(), all.Pods().Value()}}
	for _, pod := range pods {
		b.add(request(&pod.Spec))
	}
	return b
}

func (b *bin) add(r resources) { b.used = b.used.plus(r) }

// takes applies the scheduler's rules for room, node selectors and taints.
func (b *bin) takes(spec *corev1.PodSpec, r resources) bool {
	if after := b.used.plus(r); after.cpu > b.size.cpu || after.memory > b.size.memory || after.pods > b.size.pods {
		return false
	}
	for key, want := range spec.NodeSelector {
		if got, ok := b.node.Labels[key]; !ok || got != want {
			return false
		}
	}
	for _, taint := range b.node.Spec.Taints {
		tolerates := func(t corev1.Toleration) bool {
			return (t.Key == "" || t.Key == taint.Key) && (t.Effect == "" || t.Effect == taint.Effect) &&
				(t.Operator == corev1.TolerationOpExists || t.Value == taint.Value)
		}
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(spec.Tolerations, tolerates) {
			return false
		}
	}
	return true
}

// shares returns the parts of its processors and memory that r takes.
func (b *bin) shares(r resources) (cpu, memory float64) {
	return float64(r.cpu) / float64(max(b.size.cpu, 1)), float64(r.memory) / float64(max(b.size.memory, 1))
}

// place puts a pod where the scheduler would, on the least allocated bin that takes it.
func place(bins []bin, pod *corev1.Pod) (placed bool) {
	r := request(&pod.Spec)
	best, least := -1, 0.0
	for i := range bins {
		b := &bins[i]
		if !b.takes(&pod.Spec, r) {
			continue
		}
		if cpu, memory := b.shares(b.used.plus(r)); best < 0 || cpu+memory < least {
			best, least = i, cpu+memory
		}
	}
	if best >= 0 {
		bins[best].add(r)
	}
	return best >= 0
}

// utilization leaves out DaemonSets, which no removal has to find room for.
func (n *node) utilization() float64 {
	b := newBin(n.Node, n.movablePods())
	cpu, memory := b.shares(b.used)
	return max(cpu, memory)
}

func (n *node) movablePods() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(n.pods), func(pod *corev1.Pod) bool { return !movable(pod) })
}

// room returns the nodes that take pods and are here to stay.
func (c *cluster) room() []bin {
	var bins []bin
	for _, n := range c.nodes {
		if n.ready() && !n.Spec.Unschedulable && n.mark() == nil && (n.member == nil || n.member.State != Deleting) {
			staying := slices.DeleteFunc(slices.Clone(n.pods), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
			bins = append(bins, newBin(n.Node, staying))
		}
	}
	return bins
}
