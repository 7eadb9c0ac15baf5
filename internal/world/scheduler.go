package world

import (
	"cmp"
	"math"
	"slices"
)

type scheduler struct {
	wake *Timer
	// offered holds the nodes that may have gained room since the last pass.
	offered []*Node
	// nominees are the pending pods for which others were preempted.
	nominees []*Pod
	// deaf is set while a trial changes the tallies.
	deaf bool
}

func (w *World) wakeScheduler() {
	if w.started && !w.scheduler.wake.Active() {
		w.scheduler.wake = w.After(0, w.schedule)
	}
}

func (w *World) offer(n *Node) {
	if w.Pending > 0 {
		if !n.offered {
			n.offered, w.scheduler.offered = true, append(w.scheduler.offered, n)
		}
		w.wakeScheduler()
		return
	}
	for _, wl := range w.Workloads {
		wl.stuck = false
	}
}

// alert wakes the scheduler if a workload, which may be nil, has pods that wait.
func (w *World) alert(wl *Workload) {
	if wl != nil && wl.Pending > 0 && !w.scheduler.deaf {
		w.wakeScheduler()
	}
}

// schedule places the pending pods, starting with the highest priority, and of equals with the
// workload that has waited longest.
func (w *World) schedule() {
	offered := w.scheduler.offered
	w.scheduler.offered = nil
	for _, n := range offered {
		n.offered = false
	}
	var waiting []*Workload
	for _, wl := range w.Workloads {
		if len(wl.queue) > 0 {
			waiting = append(waiting, wl)
		} else {
			wl.stuck = false
		}
	}
	slices.SortFunc(waiting, func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(b.Priority(), a.Priority()), cmp.Compare(a.queue[0].seq, b.queue[0].seq))
	})
	var all []*Node
	for _, wl := range waiting {
		nodes := offered
		// A change on one node can open others to a pod whose rules reach beyond its own.
		if r := &wl.rules; !wl.stuck || len(r.join)+len(r.spread)+wl.claimCount() > 0 || len(wl.WideKeys()) > 0 {
			if all == nil {
				w.eachNode(func(n *Node) { all = append(all, n) })
			}
			nodes = all
		}
		w.scheduleOn(wl, nodes)
	}
}

func (w *World) scheduleOn(wl *Workload, nodes []*Node) {
	promised := w.keepPromises(func(p *Pod) bool { return p.Workload != wl && !wl.outranks(p.Workload) })
	w.place(wl, nodes, math.MaxInt, false)
	promised.Undo()
	wl.stuck = len(wl.queue) > 0
	fresh := len(wl.queue)
	for fresh > 0 && !wl.queue[fresh-1].Unschedulable {
		fresh--
	}
	for _, p := range wl.queue[fresh:] {
		p.Unschedulable = true
		w.touchPod(p, PodUnschedulable)
	}
	if wl.stuck {
		w.preempt(wl)
	}
}

// place binds as many of a workload's pending pods as fit, the oldest first, up to most.
func (w *World) place(wl *Workload, nodes []*Node, most int, asWritten bool) {
	if wl.claimCount() > 0 {
		for _, p := range slices.Clone(wl.queue) {
			dequeue := func() *Pod { wl.queue = without(wl.queue, p); return p }
			most -= one(most > 0 && w.rank(p, nodes, asWritten).bindNext(dequeue))
		}
		return
	}
	if len(wl.queue) == 0 {
		return
	}
	ranking := w.rank(wl.queue[0], nodes, asWritten)
	dequeue := func() (p *Pod) { p, wl.queue = wl.queue[0], wl.queue[1:]; return p }
	for most > 0 && len(wl.queue) > 0 && ranking.bindNext(dequeue) {
		most--
	}
}

// placeAsWritten puts the first pods on the groups that their workloads start on. The largest go
// first, so that a group which held them all in a real cluster is likely to here.
func (w *World) placeAsWritten() {
	for _, g := range w.Groups {
		here := slices.DeleteFunc(slices.Clone(w.Workloads), func(wl *Workload) bool { return wl.StartOn[g.Name] == 0 })
		slices.SortStableFunc(here, func(a, b *Workload) int {
			return cmp.Compare(b.Request.Share(g.Allocatable()), a.Request.Share(g.Allocatable()))
		})
		var nodes []*Node
		for _, s := range g.Servers {
			if s.Node != nil {
				nodes = append(nodes, s.Node)
			}
		}
		for _, wl := range here {
			w.place(wl, nodes, wl.StartOn[g.Name], true)
		}
	}
}

// placeFirstPods goes round again for as long as one pod makes way for another.
func (w *World) placeFirstPods() {
	w.placeAsWritten()
	for before := w.Pending + 1; w.Pending < before; {
		before = w.Pending
		w.schedule()
	}
}

func (w *World) eachNode(visit func(*Node)) {
	w.eachServer(func(s *Server) {
		if s.Node != nil {
			visit(s.Node)
		}
	})
}
