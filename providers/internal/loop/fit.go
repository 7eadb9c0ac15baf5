package loop

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// resources are millicores, bytes, a count of pods, and extended resources by name. The map is
// never changed in place.
type resources struct {
	cpu, memory, pods int64
	extended          map[corev1.ResourceName]int64
}

func resourcesOf(list corev1.ResourceList) resources {
	r := resources{cpu: list.Cpu().MilliValue(), memory: list.Memory().Value(), pods: list.Pods().Value()}
	for name, amount := range list {
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != corev1.ResourcePods {
			r = r.plus(resources{extended: map[corev1.ResourceName]int64{name: amount.Value()}})
		}
	}
	return r
}

func (r resources) plus(other resources) resources {
	sum := resources{r.cpu + other.cpu, r.memory + other.memory, r.pods + other.pods, r.extended}
	if len(other.extended) > 0 {
		sum.extended = maps.Clone(other.extended)
		for name, amount := range r.extended {
			sum.extended[name] += amount
		}
	}
	return sum
}

func request(spec *corev1.PodSpec) resources {
	r := resourcesOf(podresource.PodRequests(&corev1.Pod{Spec: *spec}, podresource.PodResourcesOptions{}))
	r.pods = 1
	return r
}

// bin is a node, real or imagined, on which the loop tries out placements.
type bin struct {
	node       *corev1.Node
	size, used resources
	// untried is set on a guess at a new node, which may well have any extended resource.
	untried bool
}

func newBin(n *corev1.Node, pods []*corev1.Pod) bin {
	b := bin{node: n, size: resourcesOf(n.Status.Allocatable)}
	for _, pod := range pods {
		b.add(request(&pod.Spec))
	}
	return b
}

func (n *node) binWith(used resources) bin {
	return bin{node: n.Node, size: resourcesOf(n.Status.Allocatable), used: used}
}

func (b *bin) add(r resources) { b.used = b.used.plus(r) }

// takes applies the scheduler's rules for room, node selectors and taints.
func (b *bin) takes(spec *corev1.PodSpec, r resources) bool {
	if b.used.cpu+r.cpu > b.size.cpu || b.used.memory+r.memory > b.size.memory || b.used.pods+r.pods > b.size.pods {
		return false
	}
	for name, amount := range r.extended {
		if size, known := b.size.extended[name]; b.used.extended[name]+amount > size && (known || !b.untried) {
			return false
		}
	}
	return tolerates(spec, b.node) && selects(spec, b.node)
}

func tolerates(spec *corev1.PodSpec, n *corev1.Node) bool {
	_, repelled := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), n.Spec.Taints, spec.Tolerations, hard, true)
	return !repelled
}

func hard(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

// selects reports whether a pod's selector and node affinity admit a node. A malformed term admits none.
func selects(spec *corev1.PodSpec, n *corev1.Node) bool {
	matches, _ := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity).Match(n)
	return matches
}

// shares returns the parts of its processors and memory that r takes.
func (b *bin) shares(r resources) (cpu, memory float64) {
	return float64(r.cpu) / float64(max(b.size.cpu, 1)), float64(r.memory) / float64(max(b.size.memory, 1))
}

// place puts a pod where the scheduler would, on the least allocated bin that takes it.
func place(bins []bin, pod *corev1.Pod, trial *layout) (placed bool) {
	r, filter := request(&pod.Spec), trial.filterFor(pod)
	best, least := -1, 0.0
	for i := range bins {
		b := &bins[i]
		// The load comes first, since it is the cheapest test and most bins fail it.
		cpu, memory := b.shares(resources{cpu: b.used.cpu + r.cpu, memory: b.used.memory + r.memory})
		if (best < 0 || cpu+memory < least) && filter.admits(b.node) && b.takes(&pod.Spec, r) {
			best, least = i, cpu+memory
		}
	}
	if best >= 0 {
		bins[best].add(r)
		trial.put(pod, bins[best].node)
	}
	return best >= 0
}

// utilization leaves out DaemonSets, which no removal has to find room for.
func (n *node) utilization() float64 {
	b := n.binWith(n.movable)
	cpu, memory := b.shares(b.used)
	largest := max(cpu, memory)
	for name, amount := range b.used.extended {
		largest = max(largest, float64(amount)/float64(max(b.size.extended[name], 1)))
	}
	return largest
}

func (n *node) movablePods() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(n.pods), func(pod *corev1.Pod) bool { return !movable(pod) })
}

// room returns the nodes that take pods and are here to stay.
func (c *cluster) room() []bin {
	var bins []bin
	for _, n := range c.nodes {
		if n.ready() && !n.Spec.Unschedulable && n.mark() == nil && (n.member == nil || n.member.State != Deleting) {
			bins = append(bins, n.binWith(n.staying))
		}
	}
	return bins
}
