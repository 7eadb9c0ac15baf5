package world

import (
	"maps"
	"slices"
	"time"
)

// meter adds up the time for which a group's servers have existed, from launch to destruction.
type meter struct {
	servers int
	hours   float64
	since   time.Duration
}

func (m *meter) read(now time.Duration) float64 {
	// The conversion forbids a fused multiply-add, which would round differently on another processor.
	return m.hours + float64(float64(m.servers)*(now-m.since).Hours())
}

func (m *meter) add(servers int, now time.Duration) {
	if servers != 0 {
		*m = meter{m.servers + servers, m.read(now), now}
	}
}

// NodeHours is for how long the group's servers have existed since time 0, booting and deleting too.
func (w *World) NodeHours(g *Group) float64 { return g.meter.read(w.now) }

// Cost is the group's node-hours at its price.
func (w *World) Cost(g *Group) float64 { return float64(w.NodeHours(g) * g.Spec.Price) }

// Usage is what the whole cluster has taken since time 0.
type Usage struct {
	NodeHours, Cost float64
	Evictions       int
}

// Usage sums up all groups, deleted ones too, and all workloads.
func (w *World) Usage() (u Usage) {
	for _, g := range w.Groups {
		u.NodeHours, u.Cost = u.NodeHours+w.NodeHours(g), u.Cost+w.Cost(g)
	}
	for _, wl := range w.Workloads {
		u.Evictions += wl.Evicted
	}
	return u
}

// PodWait sums up how long pods have waited for a node, to the second.
type PodWait struct {
	Pods                 int
	Median, P95, Longest time.Duration
}

func (w *World) waited(p *Pod) time.Duration { return (w.now - max(p.Created, 0)).Round(time.Second) }

// endWait records the wait of a pod that gets a node, or is deleted without one.
func (w *World) endWait(p *Pod) {
	if w.started && !p.Workload.Spec.DaemonSet {
		w.waits[w.waited(p)]++
	}
}

// PodWait covers every pod but DaemonSets' and those that ran before time 0. One that is still
// pending counts with its wait so far, so that never placing it cannot look good.
func (w *World) PodWait() (sum PodWait) {
	waits := maps.Clone(w.waits)
	for _, wl := range w.Workloads {
		for _, p := range wl.queue {
			waits[w.waited(p)]++
		}
	}
	for _, pods := range waits {
		sum.Pods += pods
	}
	seen := 0
	for _, wait := range slices.Sorted(maps.Keys(waits)) {
		if seen*2 < sum.Pods {
			sum.Median = wait
		}
		if seen*100 < sum.Pods*95 {
			sum.P95 = wait
		}
		seen, sum.Longest = seen+waits[wait], wait
	}
	return sum
}
