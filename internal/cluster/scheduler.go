package cluster

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/simrun/simrun/internal/world"
)

type scheduler struct {
	wake *world.Timer
	// offered holds the nodes that may have gained room since the last pass.
	offered []*world.Node
	// nominees are the pending pods for which others were preempted.
	nominees []*world.Pod
	// waiting holds the revisions that have had a pending pod since the last pass.
	waiting []*world.Revision
	// lowest is the lowest priority that there has been, which can preempt nothing.
	lowest          int32
	balanceByChange bool
	// deaf is set while a trial changes the tallies.
	deaf bool
}

func (cl *Cluster) wakeScheduler() {
	if cl.Started() && !cl.scheduler.wake.Active() {
		cl.scheduler.wake = cl.After(0, cl.schedule)
	}
}

func (cl *Cluster) offer(n *world.Node) {
	if cl.Pending == 0 {
		return
	}
	if state := cl.stateOf(n); !state.offered {
		state.offered, cl.scheduler.offered = true, append(cl.scheduler.offered, n)
	}
	cl.wakeScheduler()
}

// alert wakes the scheduler if a revision, which may be nil, has pods that wait.
func (cl *Cluster) alert(r *world.Revision) {
	if r != nil && r.Pending > 0 && !cl.scheduler.deaf {
		cl.wakeScheduler()
	}
}

// schedule places the pending pods, starting with the highest priority, and of equals with the
// revision that has waited longest.
func (cl *Cluster) schedule() {
	offered := cl.scheduler.offered
	cl.scheduler.offered = nil
	for _, n := range offered {
		cl.stateOf(n).offered = false
	}
	cl.scheduler.waiting = slices.DeleteFunc(cl.scheduler.waiting, func(r *world.Revision) bool {
		cl.rulesOf(r).waiting = len(r.Queue) > 0
		return len(r.Queue) == 0
	})
	waiting := slices.SortedFunc(slices.Values(cl.scheduler.waiting), func(a, b *world.Revision) int {
		return cmp.Or(cmp.Compare(b.Priority(), a.Priority()), cmp.Compare(a.Queue[0].Serial, b.Queue[0].Serial))
	})
	index := nodeIndex{sync.OnceValue(cl.allNodes), map[string]map[string][]*world.Node{}}
	for _, r := range waiting {
		nodes, own := offered, cl.rulesOf(r)
		// A change on one node can open others to a pod whose rules reach beyond its own.
		if !r.Daemon() && (!own.stuck || len(own.join)+len(own.spread)+claimCount(r) > 0 || len(cl.WideKeys(r)) > 0) {
			nodes = index.candidates(r.Template.Spec.NodeSelector)
		}
		cl.scheduleOn(r, nodes)
	}
}

// nodeIndex serves one pass, in which no label changes. It sorts the nodes by a key when that is first asked for.
type nodeIndex struct {
	all     func() []*world.Node
	byLabel map[string]map[string][]*world.Node
}

// candidates returns the nodes that have the rarest of a selector's labels, in their order.
func (x nodeIndex) candidates(selector map[string]string) []*world.Node {
	nodes := x.all()
	for key, value := range selector {
		if x.byLabel[key] == nil {
			x.byLabel[key] = map[string][]*world.Node{}
			for _, n := range x.all() {
				x.byLabel[key][n.Labels[key]] = append(x.byLabel[key][n.Labels[key]], n)
			}
		}
		if fewer := x.byLabel[key][value]; len(fewer) < len(nodes) {
			nodes = fewer
		}
	}
	return nodes
}

func (cl *Cluster) scheduleOn(r *world.Revision, nodes []*world.Node) {
	promised := cl.keepPromises(func(p *world.Pod) bool { return p.Revision != r && !outranks(r, p) })
	// A nominee takes its node if it can, whatever the scores.
	for _, p := range slices.Clone(cl.scheduler.nominees) {
		if n := p.Nominated; p.Revision == r && !n.Removed && cl.Feasible(p, n) {
			cl.bind(p, n)
		}
	}
	cl.place(r, nodes, math.MaxInt, false)
	promised.Undo()
	cl.rulesOf(r).stuck = len(r.Queue) > 0
	fresh := len(r.Queue)
	for fresh > 0 && (r.Daemon() || !r.Queue[fresh-1].Unschedulable) {
		fresh--
	}
	for _, p := range r.Queue[fresh:] {
		// A DaemonSet's pod is missed only once its node has started.
		if !p.Unschedulable || cl.BecomesMissed(p) {
			p.Unschedulable = true
			cl.touchPod(p, world.PodUnschedulable)
		}
	}
	if len(r.Queue) > 0 {
		cl.preempt(r)
	}
}

// place binds as many of a revision's pending pods as fit, the oldest first, up to most.
func (cl *Cluster) place(r *world.Revision, nodes []*world.Node, most int, asWritten bool) {
	switch {
	case len(r.Queue) == 0:
	case r.Daemon():
		for _, p := range slices.Clone(r.Queue) {
			if cl.Feasible(p, p.Target) {
				cl.bind(p, p.Target)
			}
		}
	case claimCount(r) > 0:
		for _, p := range slices.Clone(r.Queue) {
			most -= one(most > 0 && cl.rank(p, nodes, asWritten).bindNext(p))
		}
	default:
		ranking := cl.rank(r.Queue[0], nodes, asWritten)
		for most > 0 && len(r.Queue) > 0 && ranking.bindNext(r.Queue[0]) {
			most--
		}
	}
}

// placeAsWritten puts the first pods on the groups that their workloads start on. The largest go
// first, so that a group which held them all in a real cluster is likely to here.
func (cl *Cluster) placeAsWritten() {
	for _, g := range cl.Groups {
		here := slices.DeleteFunc(slices.Clone(cl.Revisions), func(r *world.Revision) bool { return r.StartOn[g.Name] == 0 })
		slices.SortStableFunc(here, func(a, b *world.Revision) int {
			return cmp.Compare(b.Request.Share(g.Allocatable()), a.Request.Share(g.Allocatable()))
		})
		var nodes []*world.Node
		for _, s := range g.Servers {
			if s.Node != nil {
				nodes = append(nodes, s.Node)
			}
		}
		for _, r := range here {
			cl.place(r, nodes, r.StartOn[g.Name], true)
		}
	}
}

// placeFirstPods goes round again for as long as one pod makes way for another.
func (cl *Cluster) placeFirstPods() {
	cl.placeAsWritten()
	for before := cl.Pending + 1; cl.Pending < before; {
		before = cl.Pending
		cl.schedule()
	}
}

func (cl *Cluster) enqueue(p *world.Pod) {
	r, own := p.Revision, cl.rulesOf(p.Revision)
	own.stuck = own.stuck && len(r.Queue) > 0
	r.Queue, r.Of.Queue = append(r.Queue, p), append(r.Of.Queue, p)
	if !own.waiting {
		own.waiting, cl.scheduler.waiting = true, append(cl.scheduler.waiting, r)
	}
	cl.wakeScheduler()
}

// dequeue ends a pod's wait, if it has one.
func (cl *Cluster) dequeue(p *world.Pod) {
	for _, queue := range []*[]*world.Pod{&p.Revision.Queue, &p.Workload.Queue} {
		if len(*queue) > 0 && (*queue)[0] == p {
			*queue = (*queue)[1:]
		} else {
			*queue = without(*queue, p)
		}
	}
	cl.withdraw(p)
}
