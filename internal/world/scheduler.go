package world

import (
	"cmp"
	"container/heap"
	"slices"
)

type scheduler struct {
	wake *Timer
	// offered holds the nodes that may have gained room since the last pass.
	offered []*Node
}

func (w *World) wakeScheduler() {
	if w.started && !w.scheduler.wake.Active() {
		w.scheduler.wake = w.After(0, w.schedule)
	}
}

func (w *World) offer(n *Node) {
	if w.Pending > 0 {
		w.scheduler.offered = append(w.scheduler.offered, n)
		w.wakeScheduler()
		return
	}
	for _, wl := range w.Workloads {
		wl.stuck = false
	}
}

// schedule places the pending pods, starting with the highest priority, and of equals with the
// workload that has waited longest.
func (w *World) schedule() {
	offered := w.scheduler.offered
	w.scheduler.offered = nil
	var waiting []*Workload
	for _, wl := range w.Workloads {
		if len(wl.queue) > 0 {
			waiting = append(waiting, wl)
		} else {
			wl.stuck = false
		}
	}
	slices.SortFunc(waiting, func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(b.Spec.Priority, a.Spec.Priority), cmp.Compare(a.queue[0].seq, b.queue[0].seq))
	})
	for _, wl := range waiting {
		w.place(wl, w.candidates(wl, offered))
	}
}

// placeAsWritten puts the first pods on the groups that their workloads start on. The largest go
// first, so that a group which held them all in a real cluster is likely to here.
func (w *World) placeAsWritten() {
	for _, g := range w.Groups {
		here := slices.DeleteFunc(slices.Clone(w.Workloads), func(wl *Workload) bool { return wl.Spec.StartOn[g.Name] == 0 })
		slices.SortStableFunc(here, func(a, b *Workload) int {
			return cmp.Compare(b.Request.Share(g.allocatable), a.Request.Share(g.allocatable))
		})
		for _, wl := range here {
			var nodes candidates
			for _, s := range g.Servers {
				if n := s.Node; n != nil && n.Free().Holds(wl.Request) > 0 && wl.Accepts(n.NodeSpec) {
					nodes = append(nodes, rank(wl, n))
				}
			}
			heap.Init(&nodes)
			for left := wl.Spec.StartOn[g.Name]; left > 0 && len(wl.queue) > 0 && len(nodes) > 0; left-- {
				w.placeOne(wl, &nodes)
			}
		}
	}
}

func (w *World) candidates(wl *Workload, offered []*Node) candidates {
	var found candidates
	consider := func(n *Node) {
		if n != nil && !n.Removed && n.roomFor(wl).Holds(wl.Request) > 0 && wl.Accepts(n.NodeSpec) {
			found = append(found, rank(wl, n))
		}
	}
	if wl.stuck && wl.Spec.Spread == 0 {
		for _, n := range offered {
			if !slices.ContainsFunc(found, func(c candidate) bool { return c.node == n }) {
				consider(n)
			}
		}
	} else {
		w.eachServer(func(s *Server) { consider(s.Node) })
	}
	heap.Init(&found)
	return found
}

// placeOne binds the workload's oldest pending pod to the best node.
func (w *World) placeOne(wl *Workload, nodes *candidates) {
	p, n := wl.queue[0], (*nodes)[0].node
	wl.queue = wl.queue[1:]
	w.bind(p, n)
	if n.roomFor(wl).Holds(wl.Request) > 0 {
		(*nodes)[0] = rank(wl, n)
		heap.Fix(nodes, 0)
	} else {
		heap.Pop(nodes)
	}
}

func (w *World) place(wl *Workload, nodes candidates) {
	if wl.Spec.Spread > 0 {
		w.placeSpread(wl, nodes)
	} else {
		for len(wl.queue) > 0 && len(nodes) > 0 {
			w.placeOne(wl, &nodes)
		}
	}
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

type candidate struct {
	node *Node
	// shunned counts the soft taints that the pod does not tolerate.
	shunned   int
	allocated float64
}

func rank(wl *Workload, n *Node) candidate {
	all, used := n.Server.Group.Allocatable(), n.Used.Plus(wl.Request, 1)
	c := candidate{
		node:      n,
		allocated: float64(used.CPU)/float64(max(all.CPU, 1)) + float64(used.Memory)/float64(max(all.Memory, 1)),
	}
	for _, taint := range n.Taints {
		if taint.Effect == PreferNoSchedule && !wl.tolerates(taint) {
			c.shunned++
		}
	}
	return c
}

// candidates is a heap with the best node first.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *candidates) Push(x any)   { *c = append(*c, x.(candidate)) }

func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

func (c candidates) Less(i, j int) bool { return c[i].beats(c[j]) }

func (a candidate) beats(b candidate) bool {
	order := cmp.Or(
		cmp.Compare(a.shunned, b.shunned),
		cmp.Compare(a.allocated, b.allocated),
		cmp.Compare(a.node.Server.Index, b.node.Server.Index),
	)
	if order != 0 {
		return order < 0
	}
	return a.node.Server.Name < b.node.Server.Name
}
