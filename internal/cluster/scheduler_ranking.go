package cluster

import (
	"cmp"
	"container/heap"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/world"
)

// ranking finds the best node for each of a run of like pods. It sorts the nodes into lanes, within
// which only a node's own pods tell it from the others. So placing a pod costs one look at each lane.
type ranking struct {
	cluster *Cluster
	pod     *world.Pod
	rules   *rules
	lanes   []*lane
	// parked holds the nodes that a rule between pods turns away for now. stale is set once a pod has been
	// placed since they were looked at.
	parked []parked
	stale  bool
	// asWritten is set for pods that are said to be there already, which affinity and spread do not move.
	asWritten bool
}

type parked struct {
	node *world.Node
	lane *lane
}

func (cl *Cluster) rank(p *world.Pod, nodes []*world.Node, asWritten bool) *ranking {
	r := cl.rulesOf(p.Workload)
	k := &ranking{cluster: cl, pod: p, rules: r, asWritten: asWritten}
	var keys []string
	for _, t := range slices.Concat(r.hard(), r.evens) {
		keys = append(keys, t.key)
	}
	for _, like := range r.likes {
		keys = append(keys, like.key)
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return key == corev1.LabelHostname })
	lanes := map[string]*lane{}
	var domains []byte
	for _, n := range nodes {
		if n.Removed || !p.Workload.Accepts(n.NodeSpec) || !cl.takes(p, n) || !r.avoids(n, near) {
			continue
		}
		domains = domains[:0]
		for _, key := range keys {
			if domain, has := n.Labels[key]; has {
				domains = append(append(domains, '='), domain...)
			}
			domains = append(domains, ',')
		}
		l := lanes[string(domains)]
		if l == nil {
			l = &lane{}
			lanes[string(domains)], k.lanes = l, append(k.lanes, l)
		}
		*l = append(*l, k.score(n))
	}
	for _, l := range k.lanes {
		heap.Init(l)
	}
	return k
}

// bindNext binds a pod like the ranking's own to the best node, and reports whether there was one.
// It calls dequeue just before.
func (k *ranking) bindNext(dequeue func() *world.Pod) bool {
	l := k.bestLane()
	if l == nil && k.stale {
		// The emptiest node may have caught up with those that were ahead.
		for _, p := range k.parked {
			heap.Push(p.lane, k.score(p.node))
		}
		k.parked, k.stale = nil, false
		l = k.bestLane()
	}
	if l == nil {
		return false
	}
	n := (*l)[0].node
	k.cluster.bind(dequeue(), n)
	k.stale = true
	if k.cluster.takes(k.pod, n) && k.rules.avoids(n, near) {
		(*l)[0] = k.score(n)
		heap.Fix(l, 0)
	} else {
		heap.Pop(l)
	}
	return true
}

func (k *ranking) bestLane() (best *lane) {
	r := k.rules
	var leader candidate
	for _, l := range k.lanes {
		if len(*l) == 0 || !r.avoids((*l)[0].node, far) || !k.asWritten && !r.gathers((*l)[0].node, far) {
			continue
		}
		for len(*l) > 0 && !k.asWritten && !r.gathers((*l)[0].node, near) {
			k.parked = append(k.parked, parked{heap.Pop(l).(candidate).node, l})
		}
		if len(*l) == 0 {
			continue
		}
		if c := (*l)[0].withNeighbours(r, far); best == nil || c.beats(leader) {
			best, leader = l, c
		}
	}
	return best
}

// candidate is a node and its scores, of which each counts only where those before it are equal.
type candidate struct {
	node *world.Node
	// shunned counts the soft taints that the pod does not tolerate.
	shunned int
	// liked sums the weights of the preferences that it meets, and crowd the pods that a soft spread counts.
	liked, crowd int
	allocated    float64
}

func (k *ranking) score(n *world.Node) candidate {
	wl := k.pod.Workload
	all, used := n.Allocatable(), n.Used.Plus(wl.Request, 1)
	c := candidate{
		node:      n,
		allocated: float64(used.CPU)/float64(max(all.CPU, 1)) + float64(used.Memory)/float64(max(all.Memory, 1)),
	}
	for _, taint := range n.Taints {
		c.shunned += one(taint.Effect == world.PreferNoSchedule && wl.Toleration(taint) == nil)
	}
	if preferred := k.rules.preferred; preferred != nil {
		c.liked = int(preferred.Score(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels}}))
	}
	return c.withNeighbours(k.rules, near)
}

func (c candidate) withNeighbours(r *rules, reach reach) candidate {
	for _, like := range r.likes {
		if domain, has := c.node.Labels[like.key]; has && reach.covers(like.tally) {
			c.liked += like.weight * like.pods[domain]
		}
	}
	for _, t := range r.evens {
		if domain, has := c.node.Labels[t.key]; has && reach.covers(t) {
			c.crowd += t.pods[domain]
		}
	}
	return c
}

func (c candidate) beats(other candidate) bool {
	order := cmp.Or(
		c.shunned-other.shunned, other.liked-c.liked, c.crowd-other.crowd,
		cmp.Compare(c.allocated, other.allocated), c.node.Server.Index-other.node.Server.Index,
	)
	if order != 0 {
		return order < 0
	}
	return c.node.Server.Name < other.node.Server.Name
}

// lane is a heap with the best node first.
type lane []candidate

func (l *lane) Len() int { return len(*l) }

func (l *lane) Less(i, j int) bool { return (*l)[i].beats((*l)[j]) }

func (l *lane) Swap(i, j int) { (*l)[i], (*l)[j] = (*l)[j], (*l)[i] }

func (l *lane) Push(x any) { *l = append(*l, x.(candidate)) }

func (l *lane) Pop() any {
	last := (*l)[len(*l)-1]
	*l = (*l)[:len(*l)-1]
	return last
}
