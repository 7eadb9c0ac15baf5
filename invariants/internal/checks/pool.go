package checks

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

// This file holds what several checks need to know of a pool.

// onPoolsChanged is OnChanged for a state that also depends on the time of day, or on a pod's grace.
func onPoolsChanged(check *judge.Check, settle func()) {
	minute := time.Duration(0)
	check.OnInstant(func() {
		if now := check.World.Now().Truncate(time.Minute); check.Changed() || now != minute {
			minute = now
			settle()
		}
	})
}

// inService reports whether the claim has a working node that is to stay.
func inService(c *world.NodeClaim) bool {
	return c.Initialized && !c.Leaving() && c.Server != nil && c.Server.State.Working && !c.Server.State.Marked &&
		!c.Server.Node.Deleting
}

// budgetHasRoom reports whether the pool's budgets allow for one more disruption now.
func budgetHasRoom(w *cluster.Cluster, g *world.Group, reason string) bool {
	nodes, busy := 0, 0
	for _, c := range g.NodeClaims {
		if c.Initialized && c.Server != nil && !c.Server.State.Deleting {
			nodes++
			if !inService(c) {
				busy++
			}
		}
	}
	return busy < g.Pool.Budget(reason, w.Time(w.Now()), nodes)
}

// movable returns the pods that a drain of the node has yet to evict.
func movable(check *judge.Check, n *world.Node) []*world.Pod {
	return slices.DeleteFunc(undrained(n), func(p *world.Pod) bool {
		expendable := check.Policy(n.Server.Group).Expendable
		return expendable != nil && expendable(&p.Revision.Workload)
	})
}

// resists reports whether an annotation or a disruption budget forbids the pod's eviction.
func resists(check *judge.Check, p *world.Pod) bool {
	keeps := check.Policy(p.Node.Server.Group).Unevictable
	return !p.Terminating && (p.Protected() || keeps != nil && keeps(&p.Revision.Workload))
}

// mustBeLeftAlone reports whether the node, or a pod on it, must be left alone.
func mustBeLeftAlone(check *judge.Check, s *world.Server) bool {
	return check.OptedOut(s) || slices.ContainsFunc(s.Node.Pods, func(p *world.Pod) bool { return resists(check, p) })
}

// forcedWithin reports whether the drain of a server may be cut short so soon. Its objects tell time in whole seconds.
func forcedWithin(w *cluster.Cluster, s *world.Server, soon time.Duration) bool {
	return s.NodeClaim != nil && w.Now()+soon+2*time.Second >= s.NodeClaim.Deadline
}

// undrainable reports whether an operator has taken off the finalizer by which a pool's node is drained.
func undrainable(s *world.Server) bool { return s.Group.Pool != nil && s.LastNode.Stripped }

// forcedOut reports whether a pod must be stopped now to have its grace before its node's ends, or cannot be drained.
func forcedOut(w *cluster.Cluster, p *world.Pod) bool {
	return forcedWithin(w, p.Node.Server, p.Revision.Grace()) || undrainable(p.Node.Server)
}

// offers answers whether a pool could launch a node for a pod.
type offers struct {
	*judge.Check
	// suited holds the sorts of node that would take a workload's pods, if no other pod were in the way.
	suited map[poolPairing][]*world.Node
}

type poolPairing struct {
	workload  *world.Revision
	pool      *world.Pool
	roomEdits int
}

func newOffers(check *judge.Check) *offers { return &offers{check, map[poolPairing][]*world.Node{}} }

func (o *offers) suiting(wl *world.Revision, g *world.Group) []*world.Node {
	nodes, known := o.suited[poolPairing{wl, g.Pool, o.World.RoomEdits}]
	if !known {
		nodes = slices.DeleteFunc(slices.Clone(o.World.NewNodes(g)), func(n *world.Node) bool {
			return !wl.Accepts(n.NodeSpec) || o.room(n, g).Holds(wl.Request) == 0
		})
		o.suited[poolPairing{wl, g.Pool, o.World.RoomEdits}] = nodes
	}
	return nodes
}

// room sets aside what every DaemonSet takes that could come to some node of the pool, as an autoscaler may.
func (o *offers) room(n *world.Node, g *world.Group) world.Resources {
	room := n.Allocatable()
	for _, wl := range o.World.Workloads {
		if wl.Daemon() &&
			slices.ContainsFunc(o.World.NewNodes(g), func(n *world.Node) bool { return wl.Accepts(n.NodeSpec) }) {
			room = room.Plus(wl.Request, -1)
		}
	}
	return room
}

// helps reports whether the pool may launch, within its limits, a node that is in stock and would take the pod.
func (o *offers) helps(p *world.Pod, g *world.Group) bool {
	if g.Pool.Static || !o.Tends(g) || len(o.suiting(p.Revision, g)) == 0 {
		return false
	}
	var used corev1.ResourceList
	if len(g.Pool.Limits) > 0 {
		used = world.PoolUsage(g.Servers)
	}
	values := map[string]map[string]bool{}
	for _, n := range o.suiting(p.Revision, g) {
		if !o.World.CanLaunchLike(n.Server) || g.Pool.LimitPassed(used, n.Server) != "" ||
			o.World.Particular(p.Revision) && !o.World.FeasibleIfAdded(p, n) {
			continue
		}
		enough := true
		for key, least := range g.Pool.MinValues {
			if values[key] == nil {
				values[key] = map[string]bool{}
			}
			values[key][n.Labels[key]] = true
			enough = enough && len(values[key]) >= least
		}
		if enough {
			return true
		}
	}
	return false
}

// stall is the deadline of a pool that has a node due for disruption, while no node at all is being removed.
type stall struct {
	*judge.Deadline
	due *world.NodeClaim
}

// watchStalls gives each pool such a deadline. Due picks the node, and describe says what is wrong with it.
func watchStalls(
	check *judge.Check, task judge.Task, reason string, due func(*world.NodeClaim) bool, describe string,
) {
	stalls := map[*world.Group]*stall{}
	check.On(func(c *judge.Change) {
		// An autoscaler may take one disruption at a time, so any that goes ahead is progress.
		if c.Kind == world.NodeClaimDeleted && c.NodeClaim.Voluntary() {
			for _, s := range stalls {
				s.Set(false)
			}
		}
	})
	onPoolsChanged(check, func() {
		for _, g := range check.World.Groups {
			if g.Pool == nil {
				continue
			}
			s := stalls[g]
			if s == nil {
				s = &stall{}
				s.Deadline = check.NewDeadline(g, task, setting(check.Settings.Within, time.Hour), func() string {
					return s.due.Server.Name + " " + describe + ", and no node has been removed"
				})
				stalls[g] = s
			}
			i := -1
			if check.Tends(g) && budgetHasRoom(check.World, g, reason) {
				i = slices.IndexFunc(g.NodeClaims, func(c *world.NodeClaim) bool {
					return inService(c) && due(c) && !mustBeLeftAlone(check, c.Server)
				})
			}
			if i >= 0 {
				s.due = g.NodeClaims[i]
			}
			s.Set(i >= 0)
		}
	})
}
