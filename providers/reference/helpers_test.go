package reference_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func run(t *testing.T, sc *scenarios.Scenario, defects ...string) sim.Result {
	t.Helper()
	with := *sc
	with.Autoscaler.Defects, with.Goals = defects, scenarios.Goals{Off: true}
	return sim.Run(t.Context(), t, &with, reference.New(), sim.Options{})
}

func requirePassed(t *testing.T, result sim.Result) {
	t.Helper()
	if result.Status != sim.Passed {
		t.Fatalf("%s: %s\n%s%s", result.Status, result.Reason, story(result), result.Stacks)
	}
}

func story(result sim.Result) string {
	var text strings.Builder
	for _, event := range result.Story {
		fmt.Fprintf(&text, "%9.3f %s\n", event.AtSeconds, event.Text)
	}
	for _, v := range result.Violations {
		fmt.Fprintf(&text, "violates %s at %.3f: %s\n", v.Invariant, v.AtSeconds, v.Message)
	}
	return text.String()
}
