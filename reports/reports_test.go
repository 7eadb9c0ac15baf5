package reports

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/sim"
)

func raise(target int) sim.Event {
	return sim.Event{
		AtSeconds: float64(target*60) + 0.004, Kind: sim.EventWrite, Actor: "autoscaler", Group: "g",
		Text: fmt.Sprintf("raise to %d", target), Size: &sim.Size{Target: target, Ready: 3},
	}
}

func failure() sim.Result {
	story := []sim.Event{{AtSeconds: 60, Kind: sim.EventStep, Text: "stockout group=g"}}
	for target := 4; target <= 11; target++ {
		story = append(story, raise(target))
	}
	story = append(story, sim.Event{AtSeconds: 660, Kind: sim.EventViolation, Text: "no-overshoot: too many"})
	return sim.Result{
		Name: "stockout", Description: "The cloud\nis out.", File: "a.yaml", Seed: 2, Status: sim.Failed,
		Autoscaler: sim.Identity{Kind: "reference", Defects: []string{"d"}, IgnoredArgs: []string{"--x"}},
		Violations: []sim.Violation{{Invariant: "no-overshoot", AtSeconds: 660, Group: "g", Message: "too many"}},
		Excused:    []sim.Violation{{Invariant: "within-bounds", AtSeconds: 90, Message: "over", Excuse: "a race"}},
		Invariants: []sim.InvariantState{{Name: "demand-met", State: "open", Detail: "1 pod waits"}},
		Groups:     map[string]sim.GroupResult{"g": {Target: 11, Servers: 3, Ready: 3, LowestTarget: 3, HighestTarget: 11}},
		Story:      story, VirtualSeconds: 3600, WallSeconds: 0.25, Reproduce: "simrun a.yaml --seed 2",
	}
}

func TestFailureReadsAsAStory(t *testing.T) {
	assert.Equal(t, `FAILED   stockout  reference with the defect d, ignoring --x, seed 2, 1h in 0.25s; 1 open, 1 excused
         note: simrun's own reference ran, not a real autoscaler, and it ignored 1 flag. To test cluster-autoscaler, add --binary or --image
         open: the run ended before demand-met was decided: 1 pod waits
         excused: within-bounds at 1m30s: over (a race)

  Scenario
    > The cloud is out.

  What happened
    time  target ready pending  cause       event
      1m                        scenario    stockout group=g
      4m       4     3       0  autoscaler  raise to 4
      5m       5     3       0  autoscaler  raise to 5
     ...                                    5 more like the line above, until 10m
     11m      11     3       0  autoscaler  raise to 11
     11m                        VIOLATION   no-overshoot: too many

  Size over time
    g: target 4 at 4m, 5 at 5m, 6 at 6m, 7 at 7m, 8 at 8m, 9 at 9m, 10 at 10m, 11 at 11m
      it ended at 1h with a target of 11, 3 servers and 3 ready; the target ranged from 3 to 11

  What was violated
    no-overshoot, which promises: The autoscaler never raises a target far beyond what the pods need.
      at 11m in g: too many

  Replay it, and add -v for every request and the autoscaler's log
    simrun a.yaml --seed 2`, account(failure()))
}

func TestFoldKeepsShortRunsAndFirstViolations(t *testing.T) {
	var events []sim.Event
	for target := range 10 {
		events = append(events, raise(target), sim.Event{Kind: sim.EventViolation, Text: fmt.Sprintf("lost g-%d", target)})
	}
	assert.Equal(t, events[:10], fold(events[:10]))

	var texts []string
	for _, e := range fold(events) {
		texts = append(texts, e.Text)
	}
	assert.Equal(t, []string{
		"raise to 0", "lost g-0", "raise to 1", "lost g-1", "raise to 2", "lost g-2",
		"6 more like the 2 lines above, until 0s", "raise to 9", "lost g-9",
	}, texts)
}

func TestStoryTalliesRetriesAndEndsSoonAfterTheViolation(t *testing.T) {
	retry := func(at float64) sim.Event { return sim.Event{AtSeconds: at, Text: "retry"} }
	assert.Equal(t, []sim.Event{{Text: "retry [3 times, until 2m]"}, raise(1), retry(180)},
		tally([]sim.Event{retry(0), retry(60), retry(120), raise(1), retry(180)}))

	long := make([]sim.Event, 40)
	assert.Len(t, trim(long), 40)
	long[5].Kind = sim.EventViolation
	trimmed := trim(long)
	require.Len(t, trimmed, 17)
	assert.Equal(t, sim.EventGap, trimmed[16].Kind)
}

func TestColorIsOnlyAddedOnRequest(t *testing.T) {
	var b strings.Builder
	require.NoError(t, Text{Color: true}.Run(&b, failure()))
	assert.Contains(t, b.String(), "\x1b[31mFAILED")
	assert.NotContains(t, account(failure()), "\x1b")
}

func TestJSONHasNoNulls(t *testing.T) {
	for _, r := range []Report{{}, {Runs: []sim.Result{{Status: sim.Skipped}}}} {
		var b strings.Builder
		require.NoError(t, JSON(&b, r))
		assert.NotContains(t, b.String(), "null")
		var document struct{ Version int }
		require.NoError(t, json.Unmarshal([]byte(b.String()), &document))
		assert.Equal(t, 1, document.Version)
	}
}

func TestJUnitCountsEachStatusAndKeepsText(t *testing.T) {
	var r Report
	for _, status := range []sim.Status{sim.Passed, sim.Known, sim.Caught, sim.Failed, sim.Failed, sim.Error, sim.Skipped} {
		r.Runs = append(r.Runs, sim.Result{Name: "<a>]]>\x00", File: "f", Status: status, Reason: `"&"`})
	}
	assert.Equal(t, "7 runs: 1 passed, 1 known, 1 caught, 1 skipped, 2 failed, 1 error", r.Summary())

	var b strings.Builder
	require.NoError(t, JUnit(&b, r))
	var read junitSuites
	require.NoError(t, xml.Unmarshal([]byte(b.String()), &read))
	assert.Equal(t, junitCounts{Tests: 7, Failures: 2, Errors: 1, Skipped: 1}, read.junitCounts)
	failed := read.Suites[0].Cases[3]
	assert.True(t, strings.HasPrefix(failed.Name, `<a>]]>\x00 (`), failed.Name)
	assert.Equal(t, `"&"`, failed.Failure.Message)
}

func TestGitHubWritesOneEscapedLine(t *testing.T) {
	run := sim.Result{
		Name:       "a,b::c%",
		File:       "x,y.yaml",
		Line:       4,
		Status:     sim.Failed,
		Reason:     "one\n::error::two",
		Autoscaler: sim.Identity{Kind: "none"},
	}
	var b strings.Builder
	require.NoError(t, GitHub(&b, run))
	assert.True(
		t,
		strings.HasPrefix(
			b.String(),
			"::error file=x%2Cy.yaml,line=4,title=failed%3A a%2Cb%3A%3Ac%25 (none%2C seed 0)::FAILED",
		),
		b.String(),
	)
	assert.Equal(t, 1, strings.Count(b.String(), "\n"))

	b.Reset()
	require.NoError(t, GitHub(&b, sim.Result{Status: sim.Passed}))
	assert.Empty(t, b.String())
}
