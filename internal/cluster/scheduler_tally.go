package cluster

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/world"
)

func (cl *Cluster) tally(p *world.Pod, n *world.Node, sign int) {
	if cl.stateOf(n).tallied == nil {
		return
	}
	for _, t := range cl.rulesOf(p.Workload).countedIn {
		if t.addPod(p, cl.stateOf(n).tallied, sign) {
			cl.alert(t.waiter)
		}
	}
}

// tally counts some workloads' pods in each domain of a topology key. It is kept step by step, so
// that a rule between pods costs one look-up however many pods there are.
type tally struct {
	key     string
	selects func(*world.Workload) bool
	pods    map[string]int
	total   int
	// repels is set on the tally of the pods that have an anti-affinity. It picks those that they keep away.
	repels func(*world.Workload) bool
	// waiter is the workload whose pending pods a change in one domain may let into another node, or nil.
	waiter *world.Workload

	// spreadsOver is set for topology spread, and picks the nodes that count. Terminating pods then do not.
	spreadsOver func(world.NodeSpec) bool
	// nodes counts those of each domain, and domainsWith the domains that have so many pods.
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
	if t.spreadsOver != nil {
		t.addDomain(before+sign, +1)
		t.addDomain(before, -1)
	}
	return true
}

// addNode must come before the node's pods are added, and after they are taken away.
func (t *tally) addNode(node *world.NodeSpec, sign int) bool {
	if t.spreadsOver == nil {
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
	n.Used = n.Used.Plus(p.Workload.Request, sign)
	for _, port := range cl.rulesOf(p.Workload).ports {
		count(&cl.stateOf(n).ports, port, sign)
	}
	for _, claim := range p.Claims {
		count(&cl.stateOf(n).claims, claim, sign)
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
	for _, t := range cl.tallies {
		if t.addNode(cl.stateOf(n).tallied, sign) {
			cl.alert(t.waiter)
		}
	}
}

// newTally starts a tally from the workloads, nodes and pods that there are.
func (cl *Cluster) newTally(t *tally) *tally {
	t.pods, t.nodes, t.domainsWith = map[string]int{}, map[string]int{}, map[int]int{}
	cl.tallies = append(cl.tallies, t)
	for _, wl := range cl.Workloads {
		cl.enter(wl, t)
	}
	cl.eachNode(func(n *world.Node) {
		t.addNode(cl.stateOf(n).tallied, +1)
		for _, p := range n.Pods {
			if t.selects(p.Workload) {
				t.addPod(p, cl.stateOf(n).tallied, +1)
			}
		}
	})
	return t
}

func (cl *Cluster) enter(wl *world.Workload, t *tally) {
	if t.selects(wl) {
		cl.rulesOf(wl).countedIn = append(cl.rulesOf(wl).countedIn, t)
	}
	if t.repels != nil && t.repels(wl) {
		cl.rulesOf(wl).avoid = append(cl.rulesOf(wl).avoid, t)
	}
}
