package simtest

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

var updating = flag.Bool("simtest.update", false, "rewrite the golden transcripts under testdata/golden")

// Golden is Run, and also compares each scenario's transcript with a file under testdata/golden,
// which -simtest.update writes. A transcript has the steps, the autoscaler's writes and what became
// of the servers, timed to the second.
func Golden(t *testing.T, autoscaler sim.Autoscaler, path string, extra ...invariants.Custom) {
	t.Helper()
	eachScenario(t, load(t, path), func(t *testing.T, sc *scenarios.Scenario) {
		t.Helper()
		var transcript strings.Builder
		judge(t, play(t, sc, autoscaler, sim.Options{Invariants: extra, Trace: func(e sim.Event) {
			if transcribed(e) {
				at := prose.Duration(time.Duration(e.AtSeconds) * time.Second)
				fmt.Fprintf(&transcript, "%-9s %-10s %s\n", at, e.Actor, prose.Printable(e.Text))
			}
		}}))
		compare(t, testdata(t, "golden")+".txt", transcript.String())
	})
}

func transcribed(e sim.Event) bool {
	switch e.Kind {
	case sim.EventStep, sim.EventChange, sim.EventProcess, sim.EventViolation:
		return true
	}
	// The hash leaves out housekeeping, such as leases.
	return e.Kind == sim.EventWrite && e.Hashed
}

func compare(t *testing.T, file, got string) {
	t.Helper()
	if *updating {
		if err := atomicfile.WriteBytes(file, []byte(got)); err != nil {
			t.Fatal(err)
		}
		return
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("%v; add -simtest.update to write it", err)
	}
	// A checkout may have changed the line endings.
	want := strings.ReplaceAll(string(data), "\r\n", "\n")
	if diff := cmp.Diff(lines(want), lines(got)); diff != "" {
		t.Errorf("the transcript differs from %s (-want +got); add -simtest.update to accept it:\n%s", file, diff)
	}
}

// line makes go-cmp print a changed line whole, where it would cut a string into pieces.
type line struct{ text string }

func (l line) String() string        { return l.text }
func (l line) Equal(other line) bool { return l == other }

func lines(text string) (all []line) {
	for part := range strings.SplitSeq(text, "\n") {
		all = append(all, line{part})
	}
	return all
}
