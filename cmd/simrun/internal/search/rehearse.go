package search

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

const rehearsals = 8

// rehearse runs a few scenarios without their faults, to learn which operations the autoscaler makes.
func (s *Search) rehearse(ctx context.Context, subject generate.Options) []string {
	generator := generate.Scenarios(subject)
	made := map[string]bool{}
	var mu sync.Mutex
	var all sync.WaitGroup
	for seed := range rehearsals {
		sc := s.Prepare(generator.Example(seed))
		sc.Timeline = slices.DeleteFunc(sc.Timeline, func(step scenarios.Step) bool {
			return step.ScaleWorkload == nil && step.Call == nil && step.CreateGroup == nil
		})
		sc.Duration = 30 * time.Minute
		if len(sc.Timeline) > 0 {
			sc.Duration += sc.Timeline[len(sc.Timeline)-1].At
		}
		all.Go(func() {
			s.Run(ctx, Job{Scenario: sc, Study: autoscaler.Study{Brief: true}, Trace: func(e sim.Event) {
				if worthAiming(e) {
					mu.Lock()
					defer mu.Unlock()
					made[e.Op] = true
				}
			}})
		})
	}
	all.Wait()
	return slices.Sorted(maps.Keys(made))
}

// worthAiming leaves out what would crowd out the rest: leases and events, the dozens of listings
// at start-up, and the watches that follow them. Classes such as kube.nodes.read still reach those.
func worthAiming(e sim.Event) bool {
	return e.Kind == sim.EventWrite && e.Hashed ||
		e.Kind == sim.EventRead && e.AtSeconds > 30 && !strings.HasSuffix(e.Op, ".watch")
}
