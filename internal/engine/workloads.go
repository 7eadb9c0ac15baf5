package engine

import (
	"fmt"
	"math"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// workload returns nil, and has the step say so, for one that has not been applied yet.
func (e *Engine) workload(s *step, name string) *world.Workload {
	wl := e.World.Workload(name)
	if wl == nil {
		s.record.Absent = "workload " + name
	}
	return wl
}

func (e *Engine) scaleWorkload(s *step) {
	if wl := e.workload(s, s.ScaleWorkload.Name); wl != nil {
		// Demand that stays the same from one sample to the next is no mistake.
		s.fire()
		e.Cluster.ScaleWorkload(wl, s.ScaleWorkload.Replicas)
	}
}

func (e *Engine) apply(s *step) {
	changed, err := e.Cluster.Apply(s.Apply)
	s.fireIf(changed)
	if err != nil {
		e.fail(fmt.Errorf("the step on line %d cannot be applied: %w", s.Line, err))
	}
}

func (e *Engine) deploy(s *step) {
	if wl := e.workload(s, s.Deploy.Name); wl != nil {
		s.fire()
		e.Cluster.Deploy(wl, s.Deploy.Broken)
	}
}

func (e *Engine) load(s *step) {
	if wl := e.workload(s, s.Load.Name); wl != nil {
		s.fire()
		e.Cluster.SetLoad(wl, s.Load.CPU)
	}
}

// curve sets one event at a time, however long its series is.
func (e *Engine) curve(s *step) {
	wl, series := e.workload(s, s.Curve.Name), s.Curve.Replicas
	if wl == nil {
		return
	}
	s.fire()
	set := func(value float64) { e.Cluster.Follow(wl, int(math.Round(value))) }
	if len(series) == 0 {
		series = s.Curve.CPU
		set = func(cores float64) { e.Cluster.SetLoad(wl, scenarios.MilliCPU(math.Round(1000*cores))) }
	}
	began := e.Now()
	var play func()
	play = func() {
		for len(series) > 0 && began+series[0].At <= e.Now() {
			set(series[0].Value)
			series = series[1:]
		}
		if len(series) > 0 {
			e.World.After(began+series[0].At-e.Now(), play)
		}
	}
	play()
}
