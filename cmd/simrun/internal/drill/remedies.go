package drill

import (
	"slices"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// remedy is one change that an owner could make. Its description tells it from any other.
type remedy struct {
	description string
	apply       func(*scenarios.Scenario)
}

// evidence is what the drills of one name did to a cluster. A remedy is proposed wherever it might help, since
// only a run can tell whether it does.
type evidence struct {
	*survey
	drill string
	runs  []sim.Result
	harms []sim.Harm
}

// proposals holds each sort of remedy, the lightest first. Each returns nothing where it does not apply.
var proposals = []func(evidence) []remedy{
	evidence.budget,
	evidence.looserBudget,
	evidence.spread,
	evidence.rollingUpdate,
	evidence.interruptionHandling,
	evidence.noRebalance,
	evidence.looserPoolBudget,
	evidence.drainDeadline,
	evidence.calmerScaleDown,
	evidence.onDemand,
	evidence.moreTypes,
	evidence.moreZones,
	evidence.groupPerZone,
	evidence.higherLimit,
	evidence.quickerFailover,
	evidence.replica,
}

func (e evidence) propose() (all []remedy) {
	for _, propose := range proposals {
		all = append(all, propose(e)...)
	}
	return all
}

// victims returns the workloads that missed one of the goals.
func (e evidence) victims(goals ...string) []*world.Workload {
	return where(e.Workloads, func(wl *world.Workload) bool {
		return slices.ContainsFunc(
			e.harms,
			func(h sim.Harm) bool { return h.Workload == wl.Name && slices.Contains(goals, h.Goal) },
		)
	})
}

// heldGroups returns those whose nodes were not renewed.
func (e evidence) heldGroups() []*world.Group {
	return where(e.Groups, func(g *world.Group) bool {
		return slices.ContainsFunc(e.harms, func(h sim.Harm) bool { return h.Group == g.Name && h.Goal == "nodes-renew" })
	})
}

// homesOf returns the groups that the victims of some goals run on. One that has no node could run on any.
func (e evidence) homesOf(goals ...string) []*world.Group {
	wanted := map[*world.Group]bool{}
	for _, wl := range e.victims(goals...) {
		groups := homes(wl)
		if len(groups) == 0 {
			groups = e.Groups
		}
		for _, g := range groups {
			wanted[g] = g.Spec.Managed && !wl.Daemon() || wanted[g]
		}
	}
	return where(e.Groups, func(g *world.Group) bool { return wanted[g] })
}

// starved returns the groups whose workloads may have lacked a node.
func (e evidence) starved() []*world.Group { return e.homesOf("stays-up", "pods-run") }

func (e evidence) wasEvicted(wl *world.Workload) bool {
	return slices.ContainsFunc(
		e.runs,
		func(r sim.Result) bool { return r.Figures != nil && r.Figures.Workloads[wl.Name].Evicted > 0 },
	)
}

// forEach returns one remedy that changes all the subjects, unless there are none.
func forEach[T *world.Workload | *world.Group](
	subjects []T, describe func(names string) string, change func(*scenarios.Scenario, T),
) []remedy {
	var names []string
	for _, subject := range subjects {
		switch named := any(subject).(type) {
		case *world.Workload:
			names = append(names, named.Name)
		case *world.Group:
			names = append(names, named.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []remedy{{describe(prose.List(names)), func(sc *scenarios.Scenario) {
		for _, subject := range subjects {
			change(sc, subject)
		}
	}}}
}

// around returns a description with the names in its middle.
func around(before, after string) func(string) string {
	return func(names string) string { return before + names + after }
}
