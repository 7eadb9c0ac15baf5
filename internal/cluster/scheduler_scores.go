package cluster

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/world"
)

// Each of kube-scheduler's plugins gives a node up to fullScore, which counts so many times. The two of resources
// count once.
const (
	fullScore          = 100
	taintWeight        = 3
	nodeAffinityWeight = 2
	podAffinityWeight  = 2
	spreadWeight       = 2
)

func (k *ranking) traitsOf(n *world.Node, in *region) traits {
	r, t := k.rules, traits{region: in}
	for _, taint := range n.Taints {
		t.shunned += one(taint.Effect == world.PreferNoSchedule && k.pod.Revision.Toleration(taint) == nil)
	}
	if r.preferred != nil {
		t.preferred = int(r.preferred.Score(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels}}))
	}
	t.liked = r.liking(n, near)
	host := n.Labels[corev1.LabelHostname]
	for _, rule := range r.evens {
		if rule.local() {
			t.crowd = rule.pods[host]
		}
	}
	for _, rule := range r.spread {
		if rule.local() {
			t.rivals = t.rivals<<16 + uint64(rule.pods[host])
		}
	}
	for _, join := range r.join {
		t.rivals = t.rivals<<1 + uint64(one(join.local() && join.pods[host] > 0))
	}
	return t
}

func (r *rules) liking(n *world.Node, reach reach) (sum int) {
	for _, like := range r.likes {
		if domain, has := n.Labels[like.key]; has && reach.covers(like.tally) {
			sum += like.weight * like.pods[domain]
		}
	}
	return sum
}

// candidate scores how much a node would have left, and how evenly its processors and memory would be taken.
func (k *ranking) candidate(n *world.Node) candidate {
	offered, request, presumed := &n.Server.Shaped().Allocatable, &k.pod.Revision.Request, k.cluster.stateOf(n).presumed
	allCPU, allMemory := max(int64(offered.CPU), 1), max(int64(offered.Memory), 1)
	left := func(taken, all int64) int { return int(max(all-taken, 0) * fullScore / all) }
	cpu, memory := presumed.cpu+k.rules.presumed.cpu, presumed.memory+k.rules.presumed.memory
	c := candidate{
		node: n, score: (left(cpu, allCPU) + left(memory, allMemory)) / 2,
		allocated: float64(cpu)/float64(allCPU) + float64(memory)/float64(allMemory),
	}
	if request.CPU == 0 && request.Memory == 0 {
		return c
	}
	balance := func(cpu, memory int64) int {
		gap := math.Abs(min(float64(cpu)/float64(allCPU), 1) - min(float64(memory)/float64(allMemory), 1))
		return int((1 - float64(gap/2)) * fullScore)
	}
	after := balance(int64(n.Used.CPU+request.CPU), int64(n.Used.Memory+request.Memory))
	if k.byChange {
		after = fullScore/2 + (fullScore/2+after-balance(int64(n.Used.CPU), int64(n.Used.Memory)))/2
	}
	c.score += after
	return c
}

// span is the least and the most of some scores.
type span struct{ least, most int }

func (s *span) take(score int) { s.least, s.most = min(s.least, score), max(s.most, score) }

// scoreLanes gives each open lane its total. A plugin scales its scores by those of all the nodes that passed.
func (k *ranking) scoreLanes() {
	k.filterLanes()
	k.surveyRegions()
	none := span{math.MaxInt, math.MinInt}
	shunned, preferred, liked, uneven := none, none, none, none
	for _, l := range k.open {
		shunned.take(l.shunned)
		preferred.take(l.preferred)
		liked.take(l.liked + l.region.liked)
		if !l.region.unlabelled {
			l.uneven = k.unevenness(l)
			uneven.take(l.uneven)
		}
	}
	for _, l := range k.open {
		l.total = l.nodes[0].score - taintWeight*(fullScore*l.shunned/max(shunned.most, 1)) +
			nodeAffinityWeight*(fullScore*l.preferred/max(preferred.most, 1))
		if width := liked.most - liked.least; width > 0 {
			l.total += podAffinityWeight * int(fullScore*(float64(l.liked+l.region.liked-liked.least)/float64(width)))
		}
		switch {
		case l.region.unlabelled:
		case uneven.most == 0:
			l.total += spreadWeight * fullScore
		default:
			l.total += spreadWeight * (fullScore * (uneven.most + uneven.least - l.uneven) / uneven.most)
		}
	}
}

// surveyRegions counts the pods in each domain, and weighs each soft spread by how many domains are open.
func (k *ranking) surveyRegions() {
	for _, in := range k.regions {
		if in.nodes > 0 {
			in.liked = k.rules.liking(in.sample, far)
		}
	}
	for i, rule := range k.rules.evens {
		hosts := 0
		clear(k.seen)
		for _, in := range k.regions {
			if in.nodes == 0 || in.unlabelled {
				continue
			}
			hosts += in.nodes
			if d := &in.domains[i]; !rule.local() {
				d.crowd, k.seen[d.name] = rule.pods[d.name], true
			}
		}
		k.weights[i] = math.Log(float64(len(k.seen) + hosts*one(rule.local()) + 2))
	}
}

func (k *ranking) unevenness(l *lane) int {
	sum := 0.0
	for i, rule := range k.rules.evens {
		d := l.region.domains[i]
		if rule.local() {
			d.crowd = l.crowd
		}
		if d.has {
			// The conversion forbids a fused multiply-add, which would round differently on another processor.
			sum += float64(float64(d.crowd)*k.weights[i]) + float64(rule.maxSkew-1)
		}
	}
	return int(math.Round(sum))
}
