package search

import (
	"cmp"
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/sim"
)

// sights are what one run's trace showed.
type sights struct {
	// states are coarse on purpose: each that no run has shown before gets its scenario kept.
	states map[string]bool
	// requests are those at which a fault can be aimed: the writes, and the first reads after each change.
	requests []generate.Request

	phases map[string]string
	// lastFailed is the operation of the last request that failed since the last write.
	lastFailed string
	// made counts each operation's requests in this second, and read holds those made since the last change.
	second time.Duration
	made   map[string]int
	read   map[string]bool
}

func (s *sights) see(e sim.Event) {
	if s.states == nil {
		s.states, s.phases = map[string]bool{}, map[string]string{}
		s.made, s.read = map[string]int{}, map[string]bool{}
	}
	if e.Op != "" {
		s.seeRequest(e)
	}
	if e.Kind == sim.EventChange {
		clear(s.read)
	}
	if e.Server != "" && s.phases[e.Server] != e.Phase {
		s.states[fmt.Sprint("server ", s.phases[e.Server], " to ", e.Phase, " by ", e.Actor)] = true
		s.phases[e.Server] = e.Phase
	}
}

func (s *sights) seeRequest(e sim.Event) {
	const mostRequests = 400
	if second := time.Duration(e.AtSeconds) * time.Second; second != s.second {
		s.second = second
		clear(s.made)
	}
	s.made[e.Op]++
	if !worthAiming(e) {
		return
	}
	if len(s.requests) < mostRequests && (e.Kind == sim.EventWrite || !s.read[e.Op]) {
		s.read[e.Op], s.requests = true, append(s.requests, generate.Request{Op: e.Op, At: s.second, Nth: s.made[e.Op]})
	}
	switch {
	case e.Failed:
		s.lastFailed, s.states[e.Op+" failed"] = e.Op, true
	case e.Kind == sim.EventWrite:
		s.states[e.Op+" after a failed "+s.lastFailed], s.lastFailed = true, ""
		if size := e.Size; size != nil {
			s.states[fmt.Sprint(e.Op, " with ", cmp.Compare(size.Ready, size.Target), size.Ready == 0, size.Pending > 0)] = true
		}
	}
}
