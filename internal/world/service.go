package world

import (
	"maps"
	"slices"
	"time"
)

// Service is how well a workload has been served since time 0.
type Service struct {
	// LeastServing is the fewest pods that it has had serving, and Short the time with fewer than it wanted.
	LeastServing int
	Short        time.Duration
}

// serviceMeter counts only the states that last, and not those halfway through an instant.
type serviceMeter struct {
	Service
	born, since time.Duration
}

// catchUp must come before any change to how many pods the workload wants or has serving.
func (m *serviceMeter) catchUp(wl *Workload, now time.Duration) {
	if now == m.since {
		return
	}
	if m.since == m.born || wl.Serving < m.LeastServing {
		m.LeastServing = wl.Serving
	}
	if wl.Serving < wl.Wanted() {
		m.Short += now - m.since
	}
	m.since = now
}

// Wanted leaves out a DaemonSet's pods on the nodes that are starting or leaving, where nobody misses them.
func (wl *Workload) Wanted() int {
	if wl.Daemon() {
		return wl.Serving + wl.missed
	}
	return wl.Replicas
}

// Service sums up how a workload has fared so far.
func (w *World) Service(wl *Workload) Service {
	m := wl.service
	m.catchUp(wl, w.now)
	return m.Service
}

// BecomesMissed reports whether a DaemonSet's pod does not fit a node that has started, and is not yet wanted.
func (w *World) BecomesMissed(p *Pod) bool {
	n := p.Target
	return n != nil && !p.missed && p.Unschedulable && n.Ready == True && !n.Starting() && !n.Server.deleting
}

// meterPod records the change of a pod whose counts are about to become now.
func (w *World) meterPod(p *Pod, now PodCounts, wasRunning bool) {
	wl, stops := p.Workload, p.counted.Running > now.Running
	wl.service.catchUp(wl, w.now)
	if stops {
		p.downSince = w.now
	}
	leavesWithNode := wl.Daemon() && p.Node != nil && p.Node.Server.deleting
	asked := p.Evicted || p.Unwanted
	hurried := wasRunning && !p.Running && (!p.Terminating || w.now-p.DeletedAt < p.Revision.StopTime)
	if !p.Finished && !leavesWithNode && (stops && !asked || hurried && asked) {
		wl.Killed++
	}
	switch {
	case wl.Daemon():
		missed := now.Active > now.Serving && (p.missed || w.BecomesMissed(p) || p.counted.Serving > 0 && !leavesWithNode)
		wl.missed, p.missed = wl.missed+one(missed)-one(p.missed), missed
	case now.Active > now.Running:
		w.waiting[p] = true
	case w.waiting[p]:
		delete(w.waiting, p)
		// A pod that is replaced hands its wait on.
		if w.started && (now.Running > 0 || !p.replaced()) {
			w.waits[w.waited(p)]++
		}
	}
}

// PodWait sums up how long pods have waited to run, to the second. The wait of one that replaces
// another counts from when that one stopped.
type PodWait struct {
	Pods                       int
	Mean, Median, P95, Longest time.Duration
}

func (w *World) waited(p *Pod) time.Duration { return (w.now - p.downSince).Round(time.Second) }

// PodWait covers every pod but DaemonSets' and those that ran before time 0. One that still
// waits counts with its wait so far, so that never placing it cannot look good.
func (w *World) PodWait() (sum PodWait) {
	waits := maps.Clone(w.waits)
	for p := range w.waiting {
		waits[w.waited(p)]++
	}
	for _, wl := range w.Workloads {
		for _, p := range wl.vacancies {
			waits[w.waited(p)]++
		}
	}
	var seconds int
	for wait, pods := range waits {
		sum.Pods, seconds = sum.Pods+pods, seconds+pods*int(wait/time.Second)
	}
	sum.Mean = time.Duration(seconds/max(sum.Pods, 1)) * time.Second
	seen := 0
	for _, wait := range slices.Sorted(maps.Keys(waits)) {
		if seen*2 < sum.Pods {
			sum.Median = wait
		}
		if seen*100 < sum.Pods*95 {
			sum.P95 = wait
		}
		seen, sum.Longest = seen+waits[wait], wait
	}
	return sum
}
