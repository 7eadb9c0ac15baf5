package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/world"
)

func (cl *Cluster) tally(p *world.Pod, n *world.Node, sign int) {
	node := cl.stateOf(n).tallied
	if node == nil {
		return
	}
	for _, t := range cl.rulesOf(p.Revision).countedIn {
		if t.addPod(p, node, sign) {
			cl.alert(t.waiter)
		}
	}
}

// tally counts some workloads' pods in each domain of a topology key. It is kept step by step, so
// that a rule between pods costs one look-up however many pods there are.
type tally struct {
	key     string
	selects func(*world.Revision) bool
	pods    map[string]int
	total   int
	// sways is set on the tally of the pods that have a term of affinity, and picks those that it is about. They are
	// kept away if weight is 0, and otherwise drawn by that much.
	sways  func(*world.Revision) bool
	weight int
	// waiter is the revision whose pending pods a change in one domain may let into another node, or nil.
	waiter *world.Revision

	// spreadsOver is set for topology spread, and picks the nodes that count. Terminating pods then do not.
	spreadsOver func(world.NodeSpec) bool
	// Only a hard spread has the rest. nodes counts those of each domain, and domainsWith the domains that have
	// so many pods.
	nodes       map[string]int
	domainsWith map[int]int
	fewest      int
}

// local reports whether each domain is one node.
func (t *tally) local() bool { return t.key == corev1.LabelHostname }

func (t *tally) domainOf(node *world.NodeSpec) (domain string, counts bool) {
	domain, counts = node.Labels[t.key]
	return domain, counts && (t.spreadsOver == nil || t.spreadsOver(*node))
}

func (t *tally) addPod(p *world.Pod, node *world.NodeSpec, sign int) bool {
	domain, counts := t.domainOf(node)
	if !counts || t.spreadsOver != nil && p.Terminating {
		return false
	}
	before := t.pods[domain]
	t.pods[domain], t.total = before+sign, t.total+sign
	if before+sign == 0 {
		delete(t.pods, domain)
	}
	if t.nodes != nil {
		t.addDomain(before+sign, +1)
		t.addDomain(before, -1)
	}
	return true
}

// addNode must come before the node's pods are added, and after they are taken away.
func (t *tally) addNode(node *world.NodeSpec, sign int) bool {
	if t.nodes == nil {
		return false
	}
	domain, counts := t.domainOf(node)
	if !counts {
		return false
	}
	t.nodes[domain] += sign
	if t.nodes[domain] == 0 {
		delete(t.nodes, domain)
	}
	if t.nodes[domain] == one(sign > 0) {
		t.addDomain(0, sign)
	}
	return true
}

func (t *tally) addDomain(pods, sign int) {
	t.domainsWith[pods] += sign
	t.fewest = min(t.fewest, pods)
	for len(t.nodes) > 0 && t.domainsWith[t.fewest] == 0 {
		t.fewest++
	}
}

// occupy has a pod take its part of a node, or give it back.
func (cl *Cluster) occupy(p *world.Pod, n *world.Node, sign int) {
	n.Used = n.Used.Plus(p.Revision.Request, sign)
	state, own := cl.stateOf(n), cl.rulesOf(p.Revision)
	state.presumed.cpu += int64(sign) * own.presumed.cpu
	state.presumed.memory += int64(sign) * own.presumed.memory
	for _, port := range own.ports {
		count(&state.ports, port, sign)
	}
	for _, claim := range p.Claims {
		count(&state.claims, claim, sign)
		cl.useOf(claim).users += sign
	}
	cl.tally(p, n, sign)
}

func count[K comparable](counts *map[K]int, key K, sign int) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key] += sign
	if (*counts)[key] == 0 {
		delete(*counts, key)
	}
}

// retally follows a change of a node's labels or taints, its coming or its going.
func (cl *Cluster) retally(n *world.Node) {
	if was := cl.stateOf(n).tallied; was != nil && !n.Removed && slices.Equal(was.Taints, n.Taints) &&
		maps.Equal(was.Labels, n.Labels) {
		return
	}
	if cl.stateOf(n).tallied != nil {
		for _, p := range n.Pods {
			cl.tally(p, n, -1)
		}
		cl.tallyNode(n, -1)
		cl.stateOf(n).tallied = nil
	}
	if !n.Removed {
		cl.stateOf(n).tallied = new(n.NodeSpec)
		cl.tallyNode(n, +1)
		for _, p := range n.Pods {
			cl.tally(p, n, +1)
		}
	}
}

func (cl *Cluster) tallyNode(n *world.Node, sign int) {
	for _, t := range cl.spreads {
		if t.addNode(cl.stateOf(n).tallied, sign) {
			cl.alert(t.waiter)
		}
	}
}

// newTally starts a tally for a revision's rule, from the revisions, nodes and pods that there are.
func (cl *Cluster) newTally(owner *world.Revision, t *tally) *tally {
	t.pods = map[string]int{}
	cl.tallies, cl.rulesOf(owner).owned = append(cl.tallies, t), append(cl.rulesOf(owner).owned, t)
	if t.nodes != nil {
		cl.spreads = append(cl.spreads, t)
	}
	for _, r := range cl.Revisions {
		cl.enter(r, t)
	}
	cl.eachNode(func(n *world.Node) {
		t.addNode(cl.stateOf(n).tallied, +1)
		for _, p := range n.Pods {
			if slices.Contains(cl.rulesOf(p.Revision).countedIn, t) {
				t.addPod(p, cl.stateOf(n).tallied, +1)
			}
		}
	})
	return t
}

func (cl *Cluster) enter(r *world.Revision, t *tally) {
	own := cl.rulesOf(r)
	if t.selects(r) {
		own.countedIn = append(own.countedIn, t)
	}
	switch {
	case t.sways == nil || !t.sways(r):
	case t.weight == 0:
		own.avoid = append(own.avoid, t)
	default:
		own.likes = append(own.likes, liking{t, t.weight})
	}
}

// unrelate forgets the rules of a revision that has gone.
func (cl *Cluster) unrelate(gone *world.Revision) {
	own := cl.rulesOf(gone)
	owned := func(t *tally) bool { return slices.Contains(own.owned, t) }
	cl.tallies, cl.spreads = slices.DeleteFunc(cl.tallies, owned), slices.DeleteFunc(cl.spreads, owned)
	for _, r := range cl.Revisions {
		other := cl.rulesOf(r)
		other.countedIn, other.avoid = slices.DeleteFunc(other.countedIn, owned), slices.DeleteFunc(other.avoid, owned)
		other.likes = slices.DeleteFunc(other.likes, func(like liking) bool { return owned(like.tally) })
	}
	delete(cl.rules, gone)
}
