// Package invariants lists the checks that a run is held to, judges its assertions, and lets a Go test
// add a check of its own. A check reads the simulated world and the record of who changed what, never the
// autoscaler's log.
package invariants

import (
	"slices"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/invariants/internal/checks"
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
		definitions = append(
			definitions,
			judge.Definition{Invariant: catalog.Invariant{Name: c.Name}, Scope: judge.WholeRun, Start: c.start},
		)
	}
	all := make([]Invariant, len(definitions))
	for i, d := range definitions {
		all[i] = Invariant{defined: d, Name: d.Name, Promise: d.Promise, Settings: slices.Clone(d.Settings)}
	}
	return all
}

var builtin = append(slices.Clone(checks.All), assertions, checks.StepFired)

func init() {
	for _, d := range builtin {
		registry.AddInvariant(d.Invariant)
	}
}
