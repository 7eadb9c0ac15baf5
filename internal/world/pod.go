package world

import (
	"slices"
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/load/manifest"
)

// Pod is a Kubernetes pod.
type Pod struct {
	Name     string
	Workload *Workload
	// Incarnation counts the pods that had its name before it.
	Incarnation int
	// Claims are those of its volumes: first those of its workload's ClaimTemplates, in order.
	Claims  []*Claim
	Created time.Duration
	// Lineage is the same for a pod and for all that replace it in turn.
	Lineage int
	// Queued is when it was created or, if it replaces a pod that never got a node, when that one was.
	Queued time.Duration
	// Node is nil until it is bound. It stays set if that Node is deleted.
	Node *Node
	// Bound is when it got its node, and BoundBy who set that off.
	Bound   time.Duration
	BoundBy Actor
	// Unschedulable is set once the scheduler has found no node for it.
	Unschedulable bool
	// Nominated is the node that a pending pod waits for, while pods that it outranks leave it.
	Nominated *Node
	// Started is set once its kubelet has started it, at StartedAt. Its phase is then Running.
	Started   bool
	StartedAt time.Duration
	// Running is the truth, and Ready what the control plane believes.
	Running, Ready bool
	// Terminating is set once it is deleted, at DeletedAt and with Grace.
	Terminating      bool
	DeletedAt, Grace time.Duration
	Evicted          bool
	Preempted        bool
	// Finished is set on a job's pod that completed. It is removed at once.
	Finished bool
	Removed  bool

	seq     int
	ordinal int
	// warm is set once it has taken its time to start, and cold while its server is off.
	warm, cold bool
	counted    podCount
	// unwanted is set if its workload shrank.
	unwanted bool
	missed   bool
	// downSince is since when neither it nor a pod that it replaces has run.
	downSince                          time.Duration
	warming, finish, exit, taintExpiry *Timer
}

type podCount struct{ active, pending, running, ready, serving int }

func (w *World) newPod(wl *Workload, ordinal int) *Pod {
	w.podCount++
	p := &Pod{
		Name:     wl.Owner + "-" + strconv.Itoa(ordinal),
		Workload: wl,
		Created:  w.now,
		seq:      w.podCount,
		ordinal:  ordinal,
	}
	if wl.Kind == manifest.Bare {
		p.Name = wl.Owner
	}
	if ordinal < len(wl.ordinals) && wl.ordinals[ordinal] != nil {
		p.Incarnation = wl.ordinals[ordinal].Incarnation + 1
	}
	if !w.started {
		p.Created = -time.Minute
	}
	p.Lineage, p.Queued, p.downSince = p.seq, p.Created, w.now
	vacancy := slices.IndexFunc(wl.vacancies, func(gone *Pod) bool {
		return wl.Kind != manifest.StatefulSet || gone.ordinal == ordinal
	})
	if vacancy >= 0 {
		p.succeed(wl.vacancies[vacancy])
		wl.vacancies = slices.Delete(wl.vacancies, vacancy, vacancy+1)
	}
	p.Claims = w.claimsOf(p)
	wl.launched++
	wl.active[p] = true
	w.touchPod(p, PodCreated)
	return p
}

func (p *Pod) succeed(predecessor *Pod) {
	p.Lineage, p.downSince = predecessor.Lineage, predecessor.downSince
	if predecessor.Node == nil {
		p.Queued = predecessor.Queued
	}
}

// replaced reports whether the pod's end calls for another in its place.
func (p *Pod) replaced() bool {
	return !p.Finished && !p.unwanted && p.Workload.Kind != manifest.Bare && !p.Workload.Daemon()
}

// touchPod brings a pod's state and its workload's counts up to date, and enters the change.
func (w *World) touchPod(p *Pod, kind Kind) {
	c := Change{Kind: kind, Workload: p.Workload, Pod: p}
	running, ready := p.Running, p.Ready
	if n := p.Node; n != nil {
		c.Group = n.Server.Group
		p.Running = p.Started && n.Server.running && !p.Removed
		p.Ready = p.warm && n.Ready == True && !p.Removed
	}
	if kind == PodChanged && running == p.Running && ready == p.Ready {
		return
	}
	var now podCount
	if !p.Terminating && !p.Removed {
		now = podCount{1, one(p.Node == nil), one(p.Running), one(p.Ready), one(p.Running && p.Ready)}
	}
	c.Cut = p.counted.serving > now.serving && !p.Finished && !p.unwanted
	w.meterPod(p, now, running)
	wl := p.Workload
	wl.Active += now.active - p.counted.active
	wl.Pending += now.pending - p.counted.pending
	wl.Running += now.running - p.counted.running
	wl.Ready += now.ready - p.counted.ready
	wl.Serving += now.serving - p.counted.serving
	w.Pending += now.pending - p.counted.pending
	p.counted = now
	if now.active == 0 && wl.active[p] {
		delete(wl.active, p)
		if p.replaced() {
			wl.vacancies = append(wl.vacancies, p)
		}
	}
	w.Emit(c)
	if wl.Ordered && p.Ready && !ready && w.started {
		w.After(0, func() { w.replenish(wl) })
	}
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

func (w *World) bind(p *Pod, n *Node) {
	w.withdraw(p)
	p.Node, p.Bound, p.BoundBy, p.Unschedulable = n, w.now, w.cause.Actor, false
	n.Pods = append(n.Pods, p)
	w.bindClaims(p)
	w.occupy(p, n, +1)
	if n.Server.kubelet.heard {
		w.startPod(p)
	}
	w.touchPod(p, PodBound)
	w.checkTolerations(p)
}

// Evict deletes a pod unless its disruption budget forbids that.
func (w *World) Evict(p *Pod, grace time.Duration) (granted bool) {
	if p.Protected() {
		return false
	}
	if !p.Terminating && !p.Removed {
		p.Evicted = true
		p.Workload.Evicted++
	}
	w.DeletePod(p, grace)
	return true
}

// DeletePod deletes a pod, which its owner replaces. It stays, terminating, until its kubelet has
// ended it, unless it has no node or no grace.
func (w *World) DeletePod(p *Pod, grace time.Duration) {
	if p.Node == nil || grace <= 0 {
		w.removePod(p)
		return
	}
	if p.Terminating || p.Removed {
		return
	}
	w.tally(p, p.Node, -1)
	p.Terminating, p.DeletedAt, p.Grace = true, w.now, grace
	w.tally(p, p.Node, +1)
	p.finish.Stop()
	p.warming.Stop()
	w.touchPod(p, PodTerminating)
	p.exit = w.After(min(grace, p.Workload.StopTime), func() {
		if p.Node.Server.kubelet.heard && !p.Node.Removed {
			w.removePod(p)
		}
	})
	w.replenish(p.Workload)
}

func (w *World) removePod(p *Pod) {
	if p.Removed {
		return
	}
	p.Removed = true
	p.warming.Stop()
	p.finish.Stop()
	p.exit.Stop()
	p.taintExpiry.Stop()
	wl, n := p.Workload, p.Node
	if n == nil {
		wl.queue = without(wl.queue, p)
		w.withdraw(p)
	} else {
		n.Pods = without(n.Pods, p)
		w.occupy(p, n, -1)
	}
	w.touchPod(p, PodRemoved)
	if n != nil {
		w.syncDaemons(n)
		w.offer(n)
		w.releaseClaims(p)
	}
	w.replenish(wl)
}

// without searches from the end, since it is mostly the newest pods that go.
func without(pods []*Pod, p *Pod) []*Pod {
	for i, other := range slices.Backward(pods) {
		if other == p {
			return slices.Delete(pods, i, i+1)
		}
	}
	return pods
}

func (w *World) evictIntolerant(n *Node) {
	for _, p := range n.Pods {
		w.checkTolerations(p)
	}
}

// checkTolerations is the taint eviction controller. It heeds no disruption budget.
func (w *World) checkTolerations(p *Pod) {
	stay := Never
	for _, taint := range p.Node.Taints {
		if taint.Effect != NoExecute {
			continue
		}
		if t := p.Workload.Toleration(taint); t == nil {
			stay = 0
		} else if seconds := t.TolerationSeconds; seconds != nil {
			stay = min(stay, time.Duration(min(max(*seconds, 0), 1<<32))*time.Second)
		}
	}
	if stay == Never || stay == 0 {
		p.taintExpiry.Stop()
	}
	if stay != Never && !p.taintExpiry.Active() {
		w.As(p.Node.evictingCause, func() { p.taintExpiry = w.After(stay, func() { w.DeletePod(p, p.Workload.Grace()) }) })
	}
}
