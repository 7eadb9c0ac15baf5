package cluster

import (
	"maps"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

const (
	notReadyTaint      = "node.kubernetes.io/not-ready"
	unreachableTaint   = "node.kubernetes.io/unreachable"
	unschedulableTaint = "node.kubernetes.io/unschedulable"
	shutdownTaint      = "node.cloudprovider.kubernetes.io/shutdown"
)

// The node lifecycle controller's limits on evicting from unreachable nodes.
const (
	evictionPace        = 10 * time.Second
	slowEvictionPace    = 100 * time.Second
	unhealthyZoneShare  = 0.55
	largeZoneAboveNodes = 50
)

// controllerLag is how long the node lifecycle controller takes to taint a cordoned node.
const controllerLag = 20 * time.Millisecond

func (cl *Cluster) syncTaints(n *world.Node) {
	spec := n.NodeSpec
	spec.Taints = cl.conditionTaints(n)
	cl.EditNode(n, spec)
}

// conditionTaints returns the node's taints with those that mirror its state put right.
func (cl *Cluster) conditionTaints(n *world.Node) []scenarios.Taint {
	taints := n.Taints
	for _, rule := range []struct {
		key, effect string
		wanted      bool
	}{
		{notReadyTaint, world.NoSchedule, n.Ready == world.False},
		{unreachableTaint, world.NoSchedule, n.Ready == world.Unknown},
		{unreachableTaint, world.NoExecute, n.Ready == world.Unknown && cl.stateOf(n).evicting},
		{shutdownTaint, world.NoSchedule, n.Ready == world.Unknown && cl.stateOf(n).seenStopped},
		{unschedulableTaint, world.NoSchedule, n.Unschedulable},
	} {
		i := slices.IndexFunc(taints, func(t scenarios.Taint) bool { return t.Key == rule.key && t.Effect == rule.effect })
		switch {
		case rule.wanted && i < 0:
			taints = append(slices.Clip(taints), scenarios.Taint{Key: rule.key, Effect: rule.effect})
		case !rule.wanted && i >= 0:
			taints = slices.Delete(slices.Clone(taints), i, i+1)
		}
	}
	return taints
}

func (cl *Cluster) setReady(n *world.Node, ready world.Condition) {
	if n.Ready == ready {
		return
	}
	z := cl.zone(n.Server.Zone)
	z.count(n, -1)
	n.Ready, n.Transition = ready, cl.Now()
	z.count(n, +1)
	n.Taints = cl.conditionTaints(n)
	cl.touchNode(n, world.NodeChanged, "")
	cl.refreshPods(n)
	cl.nodeChanged(n)
}

func (cl *Cluster) loseContact(n *world.Node) {
	if n.Removed {
		return
	}
	z := cl.zone(n.Server.Zone)
	z.unaware = z.unaware || !z.timer.Active() && cl.pace(z) > 0
	cl.setReady(n, world.Unknown)
	cl.checkInCloud(n)
	z.waiting = append(z.waiting, n)
	if !cl.anyReady() {
		cl.eachNode(cl.stopEvicting)
	}
	cl.releaseEvictions()
}

// stopEvicting takes a node's NoExecute taint back. With no node Ready, the fault is likely the control plane's own.
func (cl *Cluster) stopEvicting(n *world.Node) {
	if state := cl.stateOf(n); state.evicting {
		state.evicting = false
		cl.syncTaints(n)
		z := cl.zone(n.Server.Zone)
		z.waiting = append(z.waiting, n)
	}
}

// zone is the node lifecycle controller's view of one zone.
type zone struct {
	nodes, unready int
	// waiting holds the unreachable nodes that have no NoExecute taint yet.
	waiting []*world.Node
	timer   *world.Timer
	// unaware is set until it has counted the nodes that fell silent together, by when it has tainted the first.
	unaware bool
}

func (cl *Cluster) zone(name string) *zone {
	z := cl.zones[name]
	if z == nil {
		z = &zone{}
		cl.zones[name] = z
	}
	return z
}

func (z *zone) count(n *world.Node, sign int) {
	z.nodes += sign
	if n.Ready != world.True {
		z.unready += sign
	}
}

func (cl *Cluster) anyReady() bool {
	for _, z := range cl.zones {
		if z.unready < z.nodes {
			return true
		}
	}
	return false
}

// pace returns the time between two nodes' evictions in a zone, or 0 if there must be none.
func (cl *Cluster) pace(z *zone) time.Duration {
	switch {
	case !cl.anyReady():
		return 0
	case z.unready == z.nodes || z.unready <= 2 || float64(z.unready) < unhealthyZoneShare*float64(z.nodes):
		return evictionPace
	case z.nodes > largeZoneAboveNodes:
		return slowEvictionPace
	}
	return 0
}

// releaseEvictions has each zone with waiting nodes look at them, unless it is about to.
func (cl *Cluster) releaseEvictions() {
	for _, name := range slices.Sorted(maps.Keys(cl.zones)) {
		if z := cl.zones[name]; len(z.waiting) > 0 && !z.timer.Active() {
			cl.As(world.Cause{}, func() { z.timer = cl.After(0, func() { cl.taintNext(z) }) })
		}
	}
}

func (cl *Cluster) taintNext(z *zone) {
	unaware := z.unaware && cl.anyReady()
	z.unaware = false
	z.waiting = slices.DeleteFunc(z.waiting, func(n *world.Node) bool { return n.Removed || n.Ready != world.Unknown })
	if len(z.waiting) == 0 {
		return
	}
	pace := cl.pace(z)
	if pace > 0 || unaware {
		n := z.waiting[0]
		z.waiting = z.waiting[1:]
		cl.stateOf(n).evicting = true
		cl.syncTaints(n)
	}
	z.timer = cl.After(max(pace, evictionPace), func() { cl.taintNext(z) })
}
