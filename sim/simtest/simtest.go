// Package simtest runs scenarios from go test. It compiles no cloud SDK: the caller brings the
// autoscaler, from providers/adapter, providers/binary, providers/escalator or providers/reference.
//
// In-process autoscalers share the process's globals, such as the environment and the default HTTP
// transport. Runs therefore take turns, and must not be parallel to other tests that use those.
//
// The flag -simtest.trace logs every event and the autoscaler's own log, and -simtest.update
// rewrites golden transcripts.
package simtest

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

var tracing = flag.Bool("simtest.trace", false, "log every event of each scenario, and the autoscaler's own log")

// Run runs each scenario at path as a subtest, with the extra invariants beside the built-in ones.
// The path is a file, a folder with its subfolders, or builtin: for the corpus, perhaps followed by
// the name of a cloud, a file or a scenario.
//
// The autoscaler replaces the scenarios' kind, and their catches are not run. A scenario that it
// cannot run is skipped, and the test fails if all are.
func Run(t *testing.T, autoscaler sim.Autoscaler, path string, extra ...invariants.Custom) {
	t.Helper()
	eachScenario(t, load(t, path), func(t *testing.T, sc *scenarios.Scenario) {
		t.Helper()
		judge(t, play(t, sc, autoscaler, sim.Options{Invariants: extra}))
	})
}

func eachScenario(t *testing.T, all []*scenarios.Scenario, test func(*testing.T, *scenarios.Scenario)) {
	t.Helper()
	// The flag -run can leave some out.
	begun, skipped := 0, 0
	for _, sc := range all {
		t.Run(sc.Name, func(t *testing.T) {
			t.Helper()
			begun++
			defer func() {
				if t.Skipped() {
					skipped++
				}
			}()
			test(t, sc)
		})
	}
	if skipped > 0 && skipped == begun {
		t.Error("every scenario was skipped, so nothing was tested; go test -v gives the reasons")
	}
}

func play(t *testing.T, sc *scenarios.Scenario, autoscaler sim.Autoscaler, opts sim.Options) sim.Result {
	if also := opts.Trace; *tracing {
		out := t.Output()
		opts.Trace = func(e sim.Event) {
			fmt.Fprintln(out, reports.TraceLine(e))
			if also != nil {
				also(e)
			}
		}
	}
	return sim.Run(t.Context(), t, sc, autoscaler, opts)
}

// judge ends the test unless the run went as its scenario expects.
func judge(t *testing.T, r sim.Result) {
	t.Helper()
	switch r.Status {
	case sim.Skipped:
		t.Skip(r.Reason)
	case sim.Hurt, sim.Failed, sim.Error:
		t.Fatalf("%s\n%sAdd -simtest.trace for every request and the autoscaler's log.", r.File, tell(r))
	default:
		t.Log(strings.TrimSpace(tell(r)))
	}
}

func tell(r sim.Result) string {
	var text strings.Builder
	_ = reports.Text{}.Run(&text, r) // A Builder cannot fail.
	return text.String()
}
