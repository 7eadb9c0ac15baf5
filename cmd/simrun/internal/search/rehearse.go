package search

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

const rehearsals = 8

// rehearseAll takes a quarter of For at most.
func (s *Search) rehearseAll(ctx context.Context, progress func()) (subjects []*subject) {
	for _, options := range s.Subjects {
		var until time.Time
		if s.For > 0 {
			until = time.Now().Add(s.For / 4 / time.Duration(len(s.Subjects)))
		}
		inTime, stop := within(ctx, until)
		options.Ops = s.rehearse(inTime, options, progress)
		stop()
		subjects = append(subjects, &subject{options, generate.Scenarios(options)})
	}
	return subjects
}

// rehearse runs a few scenarios without their faults, to learn which operations the autoscaler makes.
func (s *Search) rehearse(ctx context.Context, subject generate.Options, progress func()) []string {
	generator := generate.Scenarios(subject)
	made := map[string]bool{}
	var mu sync.Mutex
	var runs []func() sim.Result
	for seed := range rehearsals {
		sc := s.Prepare(generator.Example(seed))
		sc.Timeline = slices.DeleteFunc(sc.Timeline, func(step scenarios.Step) bool {
			return step.ScaleWorkload == nil && step.Call == nil && step.CreateGroup == nil
		})
		sc.Duration = 30 * time.Minute
		if len(sc.Timeline) > 0 {
			sc.Duration += sc.Timeline[len(sc.Timeline)-1].At
		}
		runs = append(runs, func() sim.Result {
			return s.Run(ctx, Job{Scenario: sc, Study: autoscaler.Study{Brief: true}, Trace: func(e sim.Event) {
				if worthAiming(e) {
					mu.Lock()
					defer mu.Unlock()
					made[e.Op] = true
				}
			}})
		})
	}
	for range workers.InOrder(ctx, s.Jobs, rehearsals, slices.Values(runs)) {
		progress()
	}
	return slices.Sorted(maps.Keys(made))
}

// worthAiming leaves out what would crowd out the rest: leases and events, the dozens of listings
// at start-up, and the watches that follow them. Classes such as kube.nodes.read still reach those.
func worthAiming(e sim.Event) bool {
	return e.Kind == sim.EventWrite && e.Hashed ||
		e.Kind == sim.EventRead && e.AtSeconds > 30 && !strings.HasSuffix(e.Op, ".watch")
}
