package command

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/docs"
	"github.com/simrun/simrun/internal/load/scenariopath"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

func explainCommand() *cobra.Command {
	names := invariantNames()
	for _, goal := range vocabulary().Goals {
		names = append(names, goal.Name)
	}
	return &cobra.Command{
		Use:       "explain NAME",
		Short:     "Say what a goal or an invariant promises, with an example",
		Example:   "  simrun explain only-chosen-victims",
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New(
					`explain takes the name of one goal or invariant; see "simrun list goals" and "simrun list invariants"`,
				)
			} else if !slices.Contains(names, args[0]) {
				return fmt.Errorf("unknown goal or invariant %q; %s", args[0], prose.Suggest(args[0], names))
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n\n%s", args[0], docs.Section(args[0])+example(args[0]))
			return err
		},
	}
}

// example says how to see an invariant fail, or returns "" if that takes a binary.
func example(invariant string) string {
	corpus, _, _ := scenariopath.Load(scenariopath.Builtin) // A test holds it to loading.
	w, found := shortestWitnesses(corpus)[invariant]
	switch {
	case !found:
		return ""
	case w.defect != "":
		return "\nTo see it fail: simrun builtin:" + w.scenario.Name + " --defect " + w.defect + "\n"
	}
	return "\nTo see it fail: simrun builtin:" + w.scenario.Name + " --strict\n"
}

// witness is a run of the corpus that needs no binary, and must violate some invariant.
type witness struct {
	scenario scenarios.Scenario
	defect   string
}

// shortestWitnesses returns, for each invariant, the shortest run that must violate it.
func shortestWitnesses(corpus []*scenarios.Scenario) map[string]witness {
	shortest := map[string]witness{}
	offer := func(w witness, violates []string) {
		for _, name := range violates {
			if best, found := shortest[name]; !found || w.scenario.Duration < best.scenario.Duration {
				shortest[name] = w
			}
		}
	}
	for _, sc := range corpus {
		for _, defect := range slices.Sorted(maps.Keys(sc.Catches)) {
			w := witness{*sc, defect}
			w.scenario.Autoscaler.Defects = []string{defect}
			offer(w, sc.Catches[defect])
		}
		for _, known := range sc.Known {
			if known.Autoscaler == scenarios.KindEscalator && sc.Autoscaler.Kind == scenarios.KindEscalator {
				offer(witness{scenario: *sc}, known.Violates)
			}
		}
	}
	return shortest
}
