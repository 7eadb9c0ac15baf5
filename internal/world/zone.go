package world

import (
	"maps"
	"slices"
	"time"
)

// The node lifecycle controller's limits on evicting from unreachable nodes.
const (
	evictionPace        = 10 * time.Second
	slowEvictionPace    = 100 * time.Second
	unhealthyZoneShare  = 0.55
	largeZoneAboveNodes = 50
)

// zone is the node lifecycle controller's view of one zone.
type zone struct {
	nodes, unready int
	// waiting holds the unreachable nodes that have no NoExecute taint yet.
	waiting []*Node
	timer   *Timer
}

func (w *World) zone(name string) *zone {
	z := w.zones[name]
	if z == nil {
		z = &zone{}
		w.zones[name] = z
	}
	return z
}

func (z *zone) count(n *Node, sign int) {
	z.nodes += sign
	if n.Ready != True {
		z.unready += sign
	}
}

// pace returns the time between two nodes' evictions in a zone, or 0 if there must be none.
func (w *World) pace(z *zone) time.Duration {
	anyReady := false
	for _, other := range w.zones {
		anyReady = anyReady || other.unready < other.nodes
	}
	switch {
	case !anyReady:
		return 0
	case z.unready == z.nodes || z.unready <= 2 || float64(z.unready) < unhealthyZoneShare*float64(z.nodes):
		return evictionPace
	case z.nodes > largeZoneAboveNodes:
		return slowEvictionPace
	}
	return 0
}

// releaseEvictions has each zone with waiting nodes look at them, unless it is about to.
func (w *World) releaseEvictions() {
	for _, name := range slices.Sorted(maps.Keys(w.zones)) {
		if z := w.zones[name]; len(z.waiting) > 0 && !z.timer.Active() {
			w.As(Cause{}, func() { z.timer = w.After(0, func() { w.taintNext(z) }) })
		}
	}
}

func (w *World) taintNext(z *zone) {
	z.waiting = slices.DeleteFunc(z.waiting, func(n *Node) bool { return n.Removed || n.Ready != Unknown })
	if len(z.waiting) == 0 {
		return
	}
	pace := w.pace(z)
	if pace > 0 {
		n := z.waiting[0]
		z.waiting = z.waiting[1:]
		n.Server.kubelet.evicting = true
		w.syncTaints(n)
	}
	z.timer = w.After(max(pace, evictionPace), func() { w.taintNext(z) })
}
