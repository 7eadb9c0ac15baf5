package goals

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var staysUp = goal{
	Goal: catalog.Goal{
		Name:     "stays-up",
		Promise:  "A service keeps a ready pod.",
		Settings: []string{"within", "minReady"},
	},
	within: 5 * time.Minute,
	start:  watchServices,
}

// service follows how many of a workload's pods serve.
type service struct {
	*spell
	workload *world.Workload
	minReady scenarios.Amount
	// serving is the count at its latest change, and wasUp is set once that has been above 0.
	serving int
	wasUp   bool
	// loss says what last took one of its pods. Planned is set if that was an eviction or a deploy.
	loss    func() string
	planned bool
}

func watchServices(w *watch) {
	services := lazily(w.newService)
	w.Observe(func(c *world.Change) {
		if c.Pod == nil && c.Kind != world.WorkloadScaled {
			return
		}
		if s := services(c.Workload); s != nil {
			s.observe(c)
		}
	})
}

func (w *watch) newService(wl *world.Workload) *service {
	if wl.Kind == manifest.Job || w.expendable(wl) {
		return nil
	}
	limits, _ := w.limits(wl.Name)
	s := &service{spell: w.newSpell(wl.Name), workload: wl, minReady: *limits.MinReady}
	if s.spell == nil {
		return nil
	}
	s.state, s.tell, s.why = s.short, s.describe, s.explain
	return s
}

func (s *service) observe(c *world.Change) {
	wl := s.workload
	if p := c.Pod; p != nil && wl.Serving < s.serving {
		s.loss, s.planned = s.watch.whatEnded(p, c.Cause), p.Evicted || p.Unwanted
	} else if wl.Serving > s.serving {
		s.planned = false
	}
	s.serving, s.wasUp = wl.Serving, s.wasUp || wl.Serving > 0
	s.stir()
}

func (s *service) needed() int { return min(s.minReady.Of(s.workload.Wanted()), s.workload.Wanted()) }

func (s *service) short() (time.Duration, bool) {
	wl, planned := s.workload, s.planned
	s.planned = false
	if !s.wasUp || wl.Serving >= s.needed() {
		s.loss = nil
		return 0, false
	}
	if !s.holds {
		s.since = s.watch.Now()
	}
	// Replicas are there so that planned work never takes them all.
	if planned && wl.Serving == 0 && wl.Wanted() >= 2 && !wl.Daemon() && s.harm == nil {
		s.miss()
	}
	return s.since, true
}

func (s *service) describe() string {
	if wl := s.workload; s.needed() > 1 {
		return fmt.Sprintf("%s had fewer than %d of its %d pods ready", wl.Name, s.needed(), wl.Wanted())
	}
	return s.workload.Name + " had no ready pod"
}

func (s *service) explain() string {
	var causes []string
	if s.loss != nil {
		causes = append(causes, s.loss())
	}
	// A pod that waits for a node says more than one that was lost with its own.
	pods := slices.Concat(s.workload.Queue, s.workload.ActivePods())
	if i := slices.IndexFunc(pods, func(p *world.Pod) bool { return !p.Running || !p.Ready }); i >= 0 {
		causes = append(causes, s.watch.whyWaiting(pods[i])...)
	}
	return sentences(causes)
}
