package cluster

import (
	"cmp"
	"container/heap"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/world"
)

// ranking finds the best node for each of a run of like pods. It sorts the nodes into lanes, within which only
// what they have free tells them apart. So placing a pod costs one look at each lane.
type ranking struct {
	cluster *Cluster
	pod     *world.Pod
	rules   *rules
	regions []*region
	// lanes holds those that have a node, and open those of them that the filters now pass.
	lanes, open []*lane
	byTraits    map[traits]*lane
	// asWritten is set for pods that are said to be there already, which affinity and spread do not move.
	asWritten bool
	// byChange is set if a node's balance is scored by what the pod does to it.
	byChange bool
	// weights and seen are scratch for the scores of spread.
	weights []float64
	seen    map[string]bool
}

// region is the nodes that are in the same domains of every rule that reaches beyond one node.
type region struct {
	sample *world.Node
	// domains holds its domain of each soft spread. It is unlabelled if it lacks one that the pod's own rules name.
	domains    []domain
	unlabelled bool
	// open, liked and nodes are worked out for each pod.
	open         bool
	liked, nodes int
}

type domain struct {
	name  string
	has   bool
	crowd int
}

// traits is all that the filters and scores see of a node, but for its resources.
type traits struct {
	region *region
	// shunned counts the soft taints that the pod does not tolerate, and preferred sums its node affinity.
	shunned, preferred int
	// liked sums the weights of the pods on it, and crowd counts those of a soft spread by host.
	liked, crowd int
	// rivals stands for the counts of the hard rules by host.
	rivals uint64
}

func (cl *Cluster) rank(p *world.Pod, nodes []*world.Node, asWritten bool) *ranking {
	r := cl.rulesOf(p.Revision)
	k := &ranking{
		cluster: cl, pod: p, rules: r, asWritten: asWritten, byTraits: map[traits]*lane{},
		byChange: cl.scheduler.balanceByChange, weights: make([]float64, len(r.evens)), seen: map[string]bool{},
	}
	keys, regions := r.wideKeys(), map[string]*region{}
	var name []byte
	var last *lane
	for _, n := range nodes {
		if n.Removed || !p.Revision.Accepts(n.NodeSpec) || !cl.takes(p, n) || !r.avoids(n, near) {
			continue
		}
		_, named := n.Labels[corev1.LabelHostname]
		name = append(name[:0], byte(one(named)))
		for _, key := range keys {
			domain, has := n.Labels[key]
			name = append(append(name, byte(one(has))), domain...)
		}
		in := regions[string(name)]
		if in == nil {
			in = k.newRegion(n)
			regions[string(name)] = in
		}
		if t := k.traitsOf(n, in); last == nil || last.traits != t {
			last = k.laneOf(t)
		}
		last.nodes = append(last.nodes, k.candidate(n))
	}
	for _, l := range k.lanes {
		heap.Init(&l.nodes)
	}
	return k
}

func (k *ranking) newRegion(n *world.Node) *region {
	in := &region{sample: n}
	for _, rule := range k.rules.evens {
		name, has := n.Labels[rule.key]
		in.domains = append(in.domains, domain{name: name, has: has})
		in.unlabelled = in.unlabelled || !has && !k.rules.evenByDefault
	}
	k.regions = append(k.regions, in)
	return in
}

func (k *ranking) laneOf(t traits) *lane {
	l := k.byTraits[t]
	if l == nil {
		l = &lane{traits: t}
		k.byTraits[t] = l
	}
	if len(l.nodes) == 0 {
		k.lanes = append(k.lanes, l)
	}
	return l
}

// bindNext binds a pod like the ranking's own to the best node, and reports whether there was one.
func (k *ranking) bindNext(p *world.Pod) bool {
	l := k.bestLane()
	if l == nil {
		return false
	}
	n := l.nodes[0].node
	k.cluster.bind(p, n)
	last := len(l.nodes) - 1
	l.nodes[0], l.nodes = l.nodes[last], l.nodes[:last]
	if last > 0 {
		heap.Fix(&l.nodes, 0)
	} else {
		k.lanes = slices.DeleteFunc(k.lanes, func(other *lane) bool { return other == l })
	}
	if k.cluster.takes(k.pod, n) && k.rules.avoids(n, near) {
		l = k.laneOf(k.traitsOf(n, l.region))
		l.nodes = append(l.nodes, k.candidate(n))
		heap.Fix(&l.nodes, len(l.nodes)-1)
	}
	return true
}

func (k *ranking) bestLane() (best *lane) {
	k.scoreLanes()
	for _, l := range k.open {
		if best == nil || cmp.Or(best.total-l.total, l.nodes[0].tieBreak(best.nodes[0])) < 0 {
			best = l
		}
	}
	return best
}

// filterLanes works out which lanes are open to the next pod.
func (k *ranking) filterLanes() {
	r := k.rules
	for _, in := range k.regions {
		in.open, in.nodes = r.avoids(in.sample, far) && (k.asWritten || r.gathers(in.sample, far)), 0
	}
	k.open = k.open[:0]
	for _, l := range k.lanes {
		if l.region.open && (k.asWritten || r.gathers(l.nodes[0].node, near)) {
			k.open = append(k.open, l)
			l.region.nodes += len(l.nodes)
		}
	}
}

// BestNodes returns the nodes with the highest score for a pending pod. The real scheduler picks any one of them.
func (cl *Cluster) BestNodes(p *world.Pod) (best []*world.Node) {
	k := cl.rank(p, cl.allNodes(), false)
	leader := k.bestLane()
	for _, l := range k.open {
		for _, c := range l.nodes {
			if l.total-l.nodes[0].score+c.score == leader.total {
				best = append(best, c.node)
			}
		}
	}
	return best
}

type lane struct {
	traits
	nodes candidates
	// uneven and total are its raw score of spread, and the whole score of its best node.
	uneven, total int
}

// candidate is a node and the score of its resources.
type candidate struct {
	node      *world.Node
	score     int
	allocated float64
}

// tieBreak stands in for the real scheduler's dice: the emptier node goes first, then the lower N.
func (c candidate) tieBreak(other candidate) int {
	if c.allocated != other.allocated {
		return cmp.Compare(c.allocated, other.allocated)
	}
	a, b := c.node.Server, other.node.Server
	if a.Index != b.Index {
		return a.Index - b.Index
	}
	return cmp.Compare(a.Name, b.Name)
}

// candidates is a heap with the best node first.
type candidates []candidate

func (c *candidates) Len() int { return len(*c) }

func (c *candidates) Less(i, j int) bool {
	a, b := &(*c)[i], &(*c)[j]
	return a.score > b.score || a.score == b.score && a.tieBreak(*b) < 0
}

func (c *candidates) Swap(i, j int) { (*c)[i], (*c)[j] = (*c)[j], (*c)[i] }

func (c *candidates) Push(x any) { *c = append(*c, x.(candidate)) }

func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
