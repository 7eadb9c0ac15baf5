// Package invariants holds every check that a run is held to, one in each file, and lets a Go test
// add its own. A check reads the simulated world and the record of who changed what, never the
// autoscaler's log.
package invariants

import (
	"slices"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/registry"
)

// Invariant is one promise that runs are checked against.
type Invariant struct {
	defined
	Name string
	// Promise says in one sentence what holds. It is empty for a Custom.
	Promise string
	// Settings are the keys that tune it in a scenario's invariants section.
	Settings []string
}

// defined is embedded under a name that is not exported.
type defined = judge.Defined

// List returns the built-in invariants and then the custom ones, in the order of a result.
func List(custom ...Custom) []Invariant {
	definitions := slices.Clone(builtin)
	for _, c := range custom {
		definitions = append(definitions, judge.Definition{Invariant: catalog.Invariant{Name: c.Name}, Start: c.start})
	}
	all := make([]Invariant, len(definitions))
	for i, d := range definitions {
		all[i] = Invariant{defined: d, Name: d.Name, Promise: d.Promise, Settings: slices.Clone(d.Settings)}
	}
	return all
}

var builtin = []judge.Definition{
	intendedCount,
	onlyChosenVictims,
	withinBounds,
	drainBeforeDelete,
	budgetsRespected,
	optOutsRespected,
	noNeedlessDisruption,
	handsOff,
	noStaleMarks,
	demandMet,
	noSurplus,
	minimumRestored,
	noOvershoot,
	noLeak,
	noThrash,
	noWedge,
	noCrash,
	groupsDiscovered,
	maxNodeAge,
	disruptionBudget,
	replaceBeforeDelete,
	cheaperAfter,
	consolidateAfter,
	interruptionHandled,
	deletionFinishes,
	driftReplaced,
	callBudget,
	assertions,
	stepFired,
}

func init() {
	for _, d := range builtin {
		registry.AddInvariant(d.Invariant)
	}
}

// always adapts a check that can always be started.
func always(start func(*judge.Check)) func(*judge.Check) error {
	return func(check *judge.Check) error {
		start(check)
		return nil
	}
}

// setting returns a scenario's setting, or the default.
func setting[T any](value *T, fallback T) T {
	if value != nil {
		return *value
	}
	return fallback
}
