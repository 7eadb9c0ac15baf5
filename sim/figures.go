package sim

import (
	"math"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// Figures are what a run cost, in servers and in disruption.
type Figures struct {
	// NodeHours is for how long servers existed, booting and deleting too, and Cost that at each
	// group's price.
	NodeHours      float64            `json:"nodeHours"`
	GroupNodeHours map[string]float64 `json:"groupNodeHours"`
	Cost           float64            `json:"cost"`
	Evictions      int                `json:"evictions"`
	PodWait        PodWait            `json:"podWait"`
	// Workloads says how each workload fared, by its name.
	Workloads map[string]WorkloadFigures `json:"workloads,omitempty"`
	// InstanceTypes holds the node-hours of NodePools by type and capacity type, as in "m5.xlarge/spot".
	// Disruptions counts their claims that were deleted, by the reason.
	InstanceTypes map[string]float64 `json:"instanceTypes,omitempty"`
	Disruptions   map[string]int     `json:"disruptions,omitempty"`
}

// WorkloadFigures count a pod as ready only while it really runs, whatever its status says.
type WorkloadFigures struct {
	// LeastReady is the fewest ready pods that it had, and ShortSeconds the time with fewer than it wanted.
	LeastReady   int     `json:"leastReady"`
	ShortSeconds float64 `json:"shortSeconds"`
	// Evicted counts the evictions granted. Killed counts the running pods that were ended in any other
	// way, such as with their server, by a deletion or by preemption.
	Evicted int `json:"evicted"`
	Killed  int `json:"killed"`
}

// PodWait sums up how long pods waited to run. It covers all but DaemonSets' and those that ran before
// time 0. One that replaces another counts from when that one stopped, and one that never ran counts
// with the time for which it waited.
type PodWait struct {
	Pods           int     `json:"pods"`
	MedianSeconds  float64 `json:"medianSeconds"`
	P95Seconds     float64 `json:"p95Seconds"`
	LongestSeconds float64 `json:"longestSeconds"`
	MeanSeconds    float64 `json:"meanSeconds"`
}

func figuresOf(w *world.World) *Figures {
	usage, wait := w.Usage(), w.PodWait()
	f := &Figures{
		NodeHours:      round(usage.NodeHours),
		GroupNodeHours: map[string]float64{},
		Cost:           round(usage.Cost),
		Evictions:      usage.Evictions,
		PodWait: PodWait{
			wait.Pods,
			wait.Median.Seconds(),
			wait.P95.Seconds(),
			wait.Longest.Seconds(),
			wait.Mean.Seconds(),
		},
	}
	if len(w.Workloads) > 0 {
		f.Workloads = map[string]WorkloadFigures{}
	}
	for _, wl := range w.Workloads {
		service := w.Service(wl)
		f.Workloads[wl.Name] = WorkloadFigures{
			LeastReady: service.LeastServing, ShortSeconds: service.Short.Round(time.Second).Seconds(),
			Evicted: wl.Evicted, Killed: wl.Killed,
		}
	}
	for _, g := range w.Groups {
		f.GroupNodeHours[g.Name] = round(f.GroupNodeHours[g.Name] + w.NodeHours(g))
		if g.Pool != nil {
			f.addPool(w, g)
		}
	}
	return f
}

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

func (f *Figures) addPool(w *world.World, g *world.Group) {
	if f.InstanceTypes == nil {
		f.InstanceTypes, f.Disruptions = map[string]float64{}, map[string]int{}
	}
	for _, s := range g.Shapes {
		if hours, name := w.ShapeHours(s), s.InstanceType+"/"+s.CapacityType(); hours > 0 {
			f.InstanceTypes[name] = round(f.InstanceTypes[name] + hours)
		}
	}
	for why, claims := range g.Disruptions {
		f.Disruptions[why] += claims
	}
}
