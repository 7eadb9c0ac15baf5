package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/world"
)

// Feasible reports whether kube-scheduler's filters would let a pod onto a node. The scheduler and
// the checks share this one rule.
func (cl *Cluster) Feasible(p *world.Pod, n *world.Node) bool {
	return p.Revision.Accepts(n.NodeSpec) && cl.HasPlaceFor(p, n)
}

// HasPlaceFor is Feasible but for the node's own labels, taints and cordon.
func (cl *Cluster) HasPlaceFor(p *world.Pod, n *world.Node) bool {
	r := cl.rulesOf(p.Revision)
	return (p.Target == nil || p.Target == n) && cl.takes(p, n) && r.avoids(n, nearAndFar) && r.gathers(n, nearAndFar)
}

// takes applies the rules that depend on nothing beyond the node.
func (cl *Cluster) takes(p *world.Pod, n *world.Node) bool {
	return n.Free().Holds(p.Revision.Request) > 0 &&
		!slices.ContainsFunc(cl.rulesOf(p.Revision).ports, func(port hostPort) bool { return cl.uses(n, port) }) &&
		(len(p.Claims) == 0 || cl.reachesVolumes(p, n))
}

func (cl *Cluster) uses(n *world.Node, wanted hostPort) bool {
	for used := range cl.stateOf(n).ports {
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
func (r *rules) avoids(n *world.Node, reach reach) bool {
	for _, t := range r.avoid {
		if domain, has := n.Labels[t.key]; has && reach.covers(t) && t.pods[domain] > 0 {
			return false
		}
	}
	return true
}

// gathers applies affinity and topology spread.
func (r *rules) gathers(n *world.Node, reach reach) bool {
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
	cluster *Cluster
	moves   []move
}

type move struct {
	pod  *world.Pod
	node *world.Node
	sign int
}

// Try begins a trial.
func (cl *Cluster) Try() *Trial { return &Trial{cluster: cl} }

// Lift supposes a pod gone from its node.
func (t *Trial) Lift(p *world.Pod) { t.make(move{p, p.Node, -1}) }

// Put supposes a pod on a node.
func (t *Trial) Put(p *world.Pod, n *world.Node) { t.make(move{p, n, +1}) }

func (t *Trial) make(m move) {
	t.moves = append(t.moves, m)
	t.cluster.suppose(func() { t.cluster.occupy(m.pod, m.node, m.sign) })
}

// Undo ends the trial.
func (t *Trial) Undo() {
	t.cluster.suppose(func() {
		for _, m := range slices.Backward(t.moves) {
			t.cluster.occupy(m.pod, m.node, -m.sign)
		}
	})
	t.moves = nil
}

// suppose makes a change that the scheduler must not hear of.
func (cl *Cluster) suppose(change func()) {
	cl.scheduler.deaf = true
	change()
	cl.scheduler.deaf = false
}

// FeasibleIfAdded reports whether a pod would fit one of NewNodes, beside its DaemonSet pods.
func (cl *Cluster) FeasibleIfAdded(p *world.Pod, n *world.Node) bool {
	list := func(removed bool) {
		n.Removed = removed
		cl.suppose(func() { cl.retally(n) })
	}
	list(false)
	defer list(true)
	trial := cl.Try()
	defer trial.Undo()
	for _, wl := range cl.daemons {
		if daemon := wl.StandIn(); cl.Feasible(daemon, n) {
			trial.Put(daemon, n)
		}
	}
	return cl.Feasible(p, n)
}

// reachesVolumes applies the scheduler's rules for volumes.
func (cl *Cluster) reachesVolumes(p *world.Pod, n *world.Node) bool {
	added := map[string]int{}
	var taken []*corev1.PersistentVolume
	for _, c := range p.Claims {
		if c.Volume == nil {
			spare := cl.spareFor(c, n, taken...)
			if !awaitsPod(c) || spare == nil && !canBeMadeOn(c, n) {
				return false
			}
			taken = append(taken, spare)
		}
		switch {
		case cl.useOf(c).users > 0 && slices.Contains(c.Spec.AccessModes, corev1.ReadWriteOncePod),
			c.Volume != nil && !reaches(n, c.Volume):
			return false
		case cl.stateOf(n).claims[c] == 0 && attachedBy(c) != "":
			added[attachedBy(c)]++
		}
	}
	limit := n.Server.Group.Spec.AttachLimit
	for driver, attached := range added {
		for c := range cl.stateOf(n).claims {
			attached += one(attachedBy(c) == driver)
		}
		if limit > 0 && attached > limit {
			return false
		}
	}
	return true
}
