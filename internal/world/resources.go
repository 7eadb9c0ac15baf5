package world

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// Resources is an amount of what pods request.
type Resources struct {
	CPU    scenarios.MilliCPU
	Memory scenarios.Bytes
	Pods   int
	// Extended holds the extended resources that the scenario's workloads ask for.
	Extended [catalog.MaxRequestedResources]int
}

// resources picks out those of the amounts that some workload asks for.
func (w *World) resources(list corev1.ResourceList) Resources {
	r := Resources{CPU: scenarios.MilliCPU(list.Cpu().MilliValue()), Memory: scenarios.Bytes(list.Memory().Value())}
	for i, name := range w.requested {
		r.Extended[i] = int(list.Name(corev1.ResourceName(name), resource.DecimalSI).Value())
	}
	return r
}

// noteRequests has the nodes count whatever new kinds of resource a workload asks for.
func (w *World) noteRequests(spec *manifest.Workload) {
	for _, name := range spec.ExtendedResources() {
		if slices.Contains(w.requested, name) {
			continue
		}
		w.requested = append(w.requested, name)
		w.RoomEdits++
		for _, g := range w.Groups {
			for _, s := range g.Shapes {
				w.measure(s)
			}
		}
	}
}

// Plus returns r with n times other added.
func (r Resources) Plus(other Resources, n int) Resources {
	for i, amount := range other.Extended {
		r.Extended[i] += amount * n
	}
	return Resources{
		r.CPU + other.CPU*scenarios.MilliCPU(n),
		r.Memory + other.Memory*scenarios.Bytes(n),
		r.Pods + other.Pods*n,
		r.Extended,
	}
}

// Holds returns how many times r has room for a pod's request.
func (r Resources) Holds(request Resources) int {
	n := r.Pods
	if request.CPU > 0 {
		n = min(n, int(r.CPU/request.CPU))
	}
	if request.Memory > 0 {
		n = min(n, int(r.Memory/request.Memory))
	}
	for i, amount := range request.Extended {
		if amount > 0 {
			n = min(n, r.Extended[i]/amount)
		}
	}
	return max(n, 0)
}

// Share returns the largest part of all that r takes of any resource but the count of pods.
func (r Resources) Share(all Resources) float64 {
	largest := max(float64(r.CPU)/float64(max(all.CPU, 1)), float64(r.Memory)/float64(max(all.Memory, 1)))
	for i, offered := range all.Extended {
		if offered > 0 {
			largest = max(largest, float64(r.Extended[i])/float64(offered))
		}
	}
	return largest
}

// Shape is one sort of server that a group launches.
type Shape struct {
	scenarios.InstanceOverride
	// Index is its place among its group's Shapes.
	Index int
	Spot  bool
	// Resources holds its extended resources, and under "pods" its limit of pods.
	Resources   map[string]int
	Allocatable Resources

	// Only a pool's shapes have the next three. Capacity is the processors and memory that a node has before
	// the kubelet's share, and ListPrice what the cloud tells the autoscaler that it costs.
	Labels    map[string]string
	Capacity  corev1.ResourceList
	ListPrice float64
	// PastPrices holds its earlier list prices, oldest first.
	PastPrices []PastPrice

	builtIn [catalog.MaxRequestedResources]int
	meter   meter
	// billed is the cost of the first billedHours, which were at earlier prices.
	billed, billedHours float64
}

// CapacityType is spot or on-demand.
func (s *Shape) CapacityType() string {
	if s.Spot {
		return "spot"
	}
	return "on-demand"
}

// measure works out what a shape offers of the resources that pods ask for.
func (w *World) measure(s *Shape) {
	s.Allocatable = w.resources(manifest.ResourceList(s.CPU, s.Memory, s.Resources))
	s.Allocatable.Pods = nodeshape.PodLimit(scenarios.Group{Resources: s.Resources})
	s.builtIn = w.resources(manifest.ResourceList(0, 0, WithoutDevices(s.Resources))).Extended
}

// WithoutDevices returns the resources that a node has before any device plugin has run.
func WithoutDevices(resources map[string]int) map[string]int {
	builtIn := maps.Clone(resources)
	maps.DeleteFunc(builtIn, func(name string, _ int) bool { return strings.Contains(name, "/") })
	return builtIn
}

// Allocatable is what every one of the group's nodes offers at least, once it has started.
func (g *Group) Allocatable() Resources {
	least := g.Shapes[0].Allocatable
	for _, s := range g.Shapes[1:] {
		least.CPU, least.Memory = min(least.CPU, s.CPU), min(least.Memory, s.Memory)
	}
	return least
}

// Allocatable is what the node offers now.
func (n *Node) Allocatable() Resources {
	offered := n.Server.Shaped().Allocatable
	if n.AwaitsDevices {
		offered.Extended = n.Server.Shaped().builtIn
	}
	return offered
}

// Free is what the node has left.
func (n *Node) Free() Resources { return n.Allocatable().Plus(n.Used, -1) }
