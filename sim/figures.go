package sim

import (
	"math"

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
}

// PodWait sums up how long pods waited for a node. It covers all but DaemonSets' and those that ran
// before time 0. One that never got a node counts with the time for which it waited.
type PodWait struct {
	Pods           int     `json:"pods"`
	MedianSeconds  float64 `json:"medianSeconds"`
	P95Seconds     float64 `json:"p95Seconds"`
	LongestSeconds float64 `json:"longestSeconds"`
}

func figuresOf(w *world.World) *Figures {
	round := func(x float64) float64 { return math.Round(x*1e4) / 1e4 }
	usage, wait := w.Usage(), w.PodWait()
	f := &Figures{
		NodeHours:      round(usage.NodeHours),
		GroupNodeHours: map[string]float64{},
		Cost:           round(usage.Cost),
		Evictions:      usage.Evictions,
		PodWait:        PodWait{wait.Pods, wait.Median.Seconds(), wait.P95.Seconds(), wait.Longest.Seconds()},
	}
	for _, g := range w.Groups {
		f.GroupNodeHours[g.Name] = round(f.GroupNodeHours[g.Name] + w.NodeHours(g))
	}
	return f
}
