package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// bugClasses are the tags that say how far a scenario's bug counts. docs/track-record.md explains them.
var bugClasses = []string{"found", "incident", "reported", "documented", "unverified"}

func classesOf(sc *scenarios.Scenario) []string {
	return slices.DeleteFunc(slices.Clone(bugClasses), func(class string) bool { return !slices.Contains(sc.Tags, class) })
}

func listIncidents(catalog.Catalog) table {
	corpus := wholeCorpus()
	rows := table{{"NAME", "CLASS", "FAILS ON", "VIOLATES", "REPORT", "DESCRIPTION"}}
	for _, class := range bugClasses {
		for _, sc := range corpus {
			if slices.Contains(sc.Tags, class) {
				failsOn, violates := failuresOf(sc)
				rows = append(rows, []string{sc.Name, class, failsOn, violates, sc.Source, sc.Description})
			}
		}
	}
	return rows
}

// failuresOf names the releases and the defects that a scenario has been seen to fail on, and what they violate.
func failuresOf(sc *scenarios.Scenario) (failsOn, violates string) {
	var culprits, invariants []string
	for _, known := range sc.Known {
		culprits = append(culprits, strings.TrimSpace(known.Autoscaler+" "+strings.Join(known.SeenOn, " ")))
		invariants = append(invariants, known.Violates...)
	}
	for _, defect := range slices.Sorted(maps.Keys(sc.Catches)) {
		culprits = append(culprits, "the defect "+defect)
		invariants = append(invariants, sc.Catches[defect]...)
	}
	slices.Sort(invariants)
	return strings.Join(culprits, ", "), strings.Join(slices.Compact(invariants), ", ")
}
