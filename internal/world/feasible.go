package world

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Feasible reports whether kube-scheduler's filters would let a pod onto a node. The scheduler and
// the checks share this one rule.
func (w *World) Feasible(p *Pod, n *Node) bool {
	return p.Workload.Accepts(n.NodeSpec) && w.HasPlaceFor(p, n)
}

// HasPlaceFor is Feasible but for the node's own labels, taints and cordon.
func (w *World) HasPlaceFor(p *Pod, n *Node) bool {
	r := &p.Workload.rules
	return w.takes(p, n) && r.avoids(n, nearAndFar) && r.gathers(n, nearAndFar)
}

// takes applies the rules that depend on nothing beyond the node.
func (w *World) takes(p *Pod, n *Node) bool {
	return n.Free().Holds(p.Workload.Request) > 0 && !slices.ContainsFunc(p.Workload.rules.ports, n.uses) &&
		(len(p.Claims) == 0 || w.reachesVolumes(p, n))
}

func (n *Node) uses(wanted hostPort) bool {
	for used := range n.ports {
		if used.port == wanted.port && used.protocol == wanted.protocol &&
			(used.ip == wanted.ip || used.ip == "" || wanted.ip == "") {
			return true
		}
	}
	return false
}

// reach picks the rules between pods whose domains are single nodes, or wider, or both.
type reach uint8

const (
	near reach = 1 << iota
	far
	nearAndFar = near | far
)

func (r reach) covers(t *tally) bool {
	if t.local() {
		return r&near != 0
	}
	return r&far != 0
}

// avoids applies anti-affinity: the pod's own, and that of the pods that are there.
func (r *rules) avoids(n *Node, reach reach) bool {
	for _, t := range r.avoid {
		if domain, has := n.Labels[t.key]; has && reach.covers(t) && t.pods[domain] > 0 {
			return false
		}
	}
	return true
}

// gathers applies affinity and topology spread.
func (r *rules) gathers(n *Node, reach reach) bool {
	first := r.joinsItself && !slices.ContainsFunc(r.join, func(t *tally) bool { return t.total > 0 })
	for _, t := range r.join {
		if domain, has := n.Labels[t.key]; reach.covers(t) && (!has || !first && t.pods[domain] == 0) {
			return false
		}
	}
	for _, rule := range r.spread {
		fewest := rule.fewest * one(len(rule.nodes) >= rule.minDomains)
		domain, has := n.Labels[rule.key]
		if reach.covers(rule.tally) && (!has || rule.pods[domain]+rule.self-fewest > rule.maxSkew) {
			return false
		}
	}
	return true
}

// Trial supposes pods elsewhere than they are, so that Feasible can be asked what would then fit.
// Undo it before anything else happens.
type Trial struct {
	world *World
	moves []move
}

type move struct {
	pod  *Pod
	node *Node
	sign int
}

// Try begins a trial.
func (w *World) Try() *Trial { return &Trial{world: w} }

// Lift supposes a pod gone from its node.
func (t *Trial) Lift(p *Pod) { t.make(move{p, p.Node, -1}) }

// Put supposes a pod on a node.
func (t *Trial) Put(p *Pod, n *Node) { t.make(move{p, n, +1}) }

func (t *Trial) make(m move) {
	t.moves = append(t.moves, m)
	t.world.suppose(func() { t.world.occupy(m.pod, m.node, m.sign) })
}

// Undo ends the trial.
func (t *Trial) Undo() {
	t.world.suppose(func() {
		for _, m := range slices.Backward(t.moves) {
			t.world.occupy(m.pod, m.node, -m.sign)
		}
	})
	t.moves = nil
}

// suppose makes a change that the scheduler must not hear of.
func (w *World) suppose(change func()) {
	w.scheduler.deaf = true
	change()
	w.scheduler.deaf = false
}

// NewNodes returns a stand-in for each sort of node that the group can launch, once it has started.
func (w *World) NewNodes(g *Group) []*Node {
	if g.standIns == nil && g.Pool != nil {
		g.standIns = w.poolStandIns(g)
	}
	if g.standIns != nil {
		return g.standIns
	}
	for _, zone := range g.Spec.Zones {
		for i := range g.Shapes {
			s := &Server{Group: g, Zone: zone, Identity: Identity{Shape: i}}
			n := &Node{Server: s, NodeSpec: w.SpecOf(s), Removed: true}
			n.Labels[corev1.LabelHostname] = "(new)"
			g.standIns = append(g.standIns, n)
		}
	}
	return g.standIns
}

// FeasibleIfAdded reports whether a pod would fit one of NewNodes, beside its DaemonSet pods.
func (w *World) FeasibleIfAdded(p *Pod, n *Node) bool {
	list := func(removed bool) {
		n.Removed = removed
		w.suppose(func() { w.retally(n) })
	}
	list(false)
	defer list(true)
	trial := w.Try()
	defer trial.Undo()
	for _, wl := range w.daemons {
		if daemon := (&Pod{Workload: wl}); w.Feasible(daemon, n) {
			trial.Put(daemon, n)
		}
	}
	return w.Feasible(p, n)
}
