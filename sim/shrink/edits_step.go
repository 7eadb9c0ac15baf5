package shrink

import (
	"time"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

// stepEdits collects the edits of one step.
type stepEdits struct {
	edits
	sc    *scenarios.Scenario
	index int
}

func (e *stepEdits) when(applies bool, change func(*scenarios.Step)) {
	if applies {
		e.edits = append(e.edits, func(sc *scenarios.Scenario) { change(&sc.Timeline[e.index]) })
	}
}

// field reaches a field of the step's verb, and reports whether there is one.
func field[T any](e *stepEdits, name string) (func(*scenarios.Scenario) *T, bool) {
	reach := func(sc *scenarios.Scenario) *T { return scenariofile.FieldOf[T](&sc.Timeline[e.index], name) }
	return reach, reach(e.sc) != nil
}

func reset[T any](e *stepEdits, name string, plain T) {
	if reach, ok := field[T](e, name); ok {
		set(&e.edits, e.sc, reach, plain)
	}
}

func (e *stepEdits) lower(name string, least int) {
	if reach, ok := field[int](e, name); ok {
		lower(&e.edits, e.sc, reach, least)
	}
}

func simplifySteps(sc *scenarios.Scenario) (all []edit) {
	for i, s := range sc.Timeline {
		e := &stepEdits{sc: sc, index: i}
		e.simplifyTrigger(s)
		e.simplifyVerb(s)
		if s.CreateGroup == nil {
			e.simplifyFields(s)
		}
		all = append(all, e.edits...)
	}
	return all
}

func (e *stepEdits) simplifyTrigger(s scenarios.Step) {
	e.when(s.Repeat != nil, func(s *scenarios.Step) { s.Repeat = nil })
	e.when(s.Nth > 0, func(s *scenarios.Step) { s.Before, s.After, s.Nth = "", "", 0 })
	e.when(s.Nth > 1, func(s *scenarios.Step) { s.Nth = 1 })
}

// simplifyVerb tries a plainer verb with a like effect, so that one bug tends to one scenario.
func (e *stepEdits) simplifyVerb(s scenarios.Step) {
	e.when(s.Reclaim != nil, func(s *scenarios.Step) { s.DeleteServer, s.Reclaim = &s.Reclaim.Nodes, nil })
	e.when(s.DeleteNode != nil, func(s *scenarios.Step) { s.DeleteServer, s.DeleteNode = s.DeleteNode, nil })
	e.when(s.SlowJoin != nil, func(s *scenarios.Step) { s.NeverJoin, s.SlowJoin = &s.SlowJoin.NeverJoin, nil })
	e.when(s.NeverReady != nil, func(s *scenarios.Step) { s.NeverJoin, s.NeverReady = s.NeverReady, nil })
	e.when(s.ZoneSplit != nil, func(s *scenarios.Step) { s.ZoneOutage, s.ZoneSplit = s.ZoneSplit, nil })
	e.when(s.ZoneOutage != nil, func(s *scenarios.Step) {
		s.Stockout, s.ZoneOutage = &scenarios.Stockout{
			Zone:   s.ZoneOutage.Zone,
			Reason: scenarios.Capacity,
			For:    s.ZoneOutage.For,
		}, nil
	})
	e.when(
		s.Stockout != nil && s.Stockout.Zone != "",
		func(s *scenarios.Step) { s.Stockout.Zone, s.Stockout.Group = "", e.sc.AllGroups()[0].Name },
	)
	e.when(s.APIFault != nil && s.APIFault.Effect != scenarios.EffectError, func(s *scenarios.Step) {
		s.APIFault.Effect, s.APIFault.Delay = scenarios.EffectError, 0
	})
	e.when(s.APIFault != nil && s.APIFault.Group != "", func(s *scenarios.Step) { s.APIFault.Group = "" })
	e.when(s.APIFault != nil && s.APIFault.Count != 1, func(s *scenarios.Step) { s.APIFault.Count = 1 })
	e.when(
		s.Resize != nil && (s.Resize.Min != nil || s.Resize.Max != nil),
		func(s *scenarios.Step) { s.Resize.Min, s.Resize.Max = nil, nil },
	)
	if s.APIFault != nil && s.APIFault.Op == "*" {
		for _, op := range []string{"cloud.write", "cloud.read", "kube.nodes.write", "kube.*"} {
			e.when(true, func(s *scenarios.Step) { s.APIFault.Op = op })
		}
	}
	if s.Call != nil {
		drop(&e.edits, e.sc, func(sc *scenarios.Scenario) *[]string { return &sc.Timeline[e.index].Call.DeleteNodes })
	}
}

func (e *stepEdits) simplifyFields(s scenarios.Step) {
	nodes, ok := field[string](e, "Node")
	if ok &&
		(*nodes(e.sc) == scenarios.Random || *nodes(e.sc) == scenarios.Newest) {
		reset(e, "Node", scenarios.Oldest)
	}
	reset[*scenarios.Amount](e, "Count", nil)
	reset[time.Duration](e, "Over", 0)
	reset[scenarios.Fraction](e, "Share", 0)
	reset[float64](e, "Rate", 0)
	reset(e, "InstanceType", "")
	reset(e, "CapacityType", "")
	reset(e, "Reason", scenarios.Capacity)
	reset(e, "Notice", 2*time.Minute)
	if s.Call != nil {
		reset(e, "Every", 10*time.Second)
	}
	if s.APIFault == nil {
		reset(e, "Count", 0)
	}
	for _, name := range []string{"Replicas", "Skip", "Allow", "Retries"} {
		e.lower(name, 0)
	}
	for _, name := range []string{"Times", "IncreaseSize", "DecreaseTargetSize"} {
		e.lower(name, 1)
	}
	// A fault that never ends would stop the deadlines, so it is only ever shortened.
	for _, length := range []time.Duration{10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute} {
		e.when(
			length < scenariofile.Lasting(s) && s.Curve == nil && (length >= time.Minute || s.Restart != nil),
			func(s *scenarios.Step) { *scenariofile.FieldOf[time.Duration](s, "For") = length },
		)
	}
}
