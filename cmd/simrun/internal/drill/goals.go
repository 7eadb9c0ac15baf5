package drill

import (
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// subjects names all that a scenario's goals can name.
func subjects(sc *scenarios.Scenario) map[string]bool {
	names := map[string]bool{}
	for _, w := range manifest.ResolveAll(sc, nodeshape.Naming{}).Workloads {
		names[w.Name] = true
	}
	for _, g := range sc.AllGroups() {
		names[g.Name] = true
	}
	return names
}

// InheritGoals holds a changed cluster to the goals of its base, so that no change can excuse its own harm. It keeps
// its own exceptions and limits only for what it has added.
func InheritGoals(changed, base *scenarios.Scenario) {
	old, now := subjects(base), subjects(changed)
	own, inherited := changed.Goals, base.Goals
	for name, goal := range inherited.Named() {
		theirs := own.Named()[name]
		goal.Except = slices.Concat(
			where(goal.Except, func(name string) bool { return now[name] }),
			where(theirs.Except, func(name string) bool { return !old[name] }),
		)
		per := map[string]scenarios.GoalLimits{}
		maps.Copy(per, theirs.Per)
		maps.DeleteFunc(per, func(name string, _ scenarios.GoalLimits) bool { return old[name] })
		maps.Copy(per, goal.Per)
		maps.DeleteFunc(per, func(name string, _ scenarios.GoalLimits) bool { return !now[name] })
		goal.Per = per
	}
	changed.Goals = inherited
}
