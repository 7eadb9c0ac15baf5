package cluster

import (
	"cmp"
	"math"
	"slices"

	"github.com/simrun/simrun/internal/world"
)

type scheduler struct {
	wake *world.Timer
	// offered holds the nodes that may have gained room since the last pass.
	offered []*world.Node
	// nominees are the pending pods for which others were preempted.
	nominees []*world.Pod
	// deaf is set while a trial changes the tallies.
	deaf bool
}

func (cl *Cluster) wakeScheduler() {
	if cl.Started() && !cl.scheduler.wake.Active() {
		cl.scheduler.wake = cl.After(0, cl.schedule)
	}
}

func (cl *Cluster) offer(n *world.Node) {
	if cl.Pending > 0 {
		if !cl.stateOf(n).offered {
			cl.stateOf(n).offered, cl.scheduler.offered = true, append(cl.scheduler.offered, n)
		}
		cl.wakeScheduler()
		return
	}
	for _, wl := range cl.Workloads {
		cl.rulesOf(wl).stuck = false
	}
}

// alert wakes the scheduler if a workload, which may be nil, has pods that wait.
func (cl *Cluster) alert(wl *world.Workload) {
	if wl != nil && wl.Pending > 0 && !cl.scheduler.deaf {
		cl.wakeScheduler()
	}
}

// schedule places the pending pods, starting with the highest priority, and of equals with the
// workload that has waited longest.
func (cl *Cluster) schedule() {
	offered := cl.scheduler.offered
	cl.scheduler.offered = nil
	for _, n := range offered {
		cl.stateOf(n).offered = false
	}
	var waiting []*world.Workload
	for _, wl := range cl.Workloads {
		if len(wl.Queue) > 0 {
			waiting = append(waiting, wl)
		} else {
			cl.rulesOf(wl).stuck = false
		}
	}
	slices.SortFunc(waiting, func(a, b *world.Workload) int {
		return cmp.Or(cmp.Compare(b.Priority(), a.Priority()), cmp.Compare(a.Queue[0].Serial, b.Queue[0].Serial))
	})
	var all []*world.Node
	for _, wl := range waiting {
		nodes := offered
		// A change on one node can open others to a pod whose rules reach beyond its own.
		if r := cl.rulesOf(wl); !cl.rulesOf(wl).stuck || len(r.join)+len(r.spread)+claimCount(wl) > 0 || len(cl.WideKeys(wl)) > 0 {
			if all == nil {
				cl.eachNode(func(n *world.Node) { all = append(all, n) })
			}
			nodes = all
		}
		cl.scheduleOn(wl, nodes)
	}
}

func (cl *Cluster) scheduleOn(wl *world.Workload, nodes []*world.Node) {
	promised := cl.keepPromises(func(p *world.Pod) bool { return p.Workload != wl && !outranks(wl, p.Workload) })
	cl.place(wl, nodes, math.MaxInt, false)
	promised.Undo()
	cl.rulesOf(wl).stuck = len(wl.Queue) > 0
	fresh := len(wl.Queue)
	for fresh > 0 && !wl.Queue[fresh-1].Unschedulable {
		fresh--
	}
	for _, p := range wl.Queue[fresh:] {
		p.Unschedulable = true
		cl.touchPod(p, world.PodUnschedulable)
	}
	if cl.rulesOf(wl).stuck {
		cl.preempt(wl)
	}
}

// place binds as many of a workload's pending pods as fit, the oldest first, up to most.
func (cl *Cluster) place(wl *world.Workload, nodes []*world.Node, most int, asWritten bool) {
	if claimCount(wl) > 0 {
		for _, p := range slices.Clone(wl.Queue) {
			dequeue := func() *world.Pod { wl.Queue = without(wl.Queue, p); return p }
			most -= one(most > 0 && cl.rank(p, nodes, asWritten).bindNext(dequeue))
		}
		return
	}
	if len(wl.Queue) == 0 {
		return
	}
	ranking := cl.rank(wl.Queue[0], nodes, asWritten)
	dequeue := func() (p *world.Pod) { p, wl.Queue = wl.Queue[0], wl.Queue[1:]; return p }
	for most > 0 && len(wl.Queue) > 0 && ranking.bindNext(dequeue) {
		most--
	}
}

// placeAsWritten puts the first pods on the groups that their workloads start on. The largest go
// first, so that a group which held them all in a real cluster is likely to here.
func (cl *Cluster) placeAsWritten() {
	for _, g := range cl.Groups {
		here := slices.DeleteFunc(slices.Clone(cl.Workloads), func(wl *world.Workload) bool { return wl.StartOn[g.Name] == 0 })
		slices.SortStableFunc(here, func(a, b *world.Workload) int {
			return cmp.Compare(b.Request.Share(g.Allocatable()), a.Request.Share(g.Allocatable()))
		})
		var nodes []*world.Node
		for _, s := range g.Servers {
			if s.Node != nil {
				nodes = append(nodes, s.Node)
			}
		}
		for _, wl := range here {
			cl.place(wl, nodes, wl.StartOn[g.Name], true)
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
	p.Workload.Queue = append(p.Workload.Queue, p)
	cl.wakeScheduler()
}
