package reports

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/sim"
)

func TestAMarkdownFindingHasWhatAReportNeeds(t *testing.T) {
	r := failure()
	r.Name, r.Reproduce = "<b>@all", "simrun x.yaml"
	r.Autoscaler = sim.Identity{Kind: "cluster-autoscaler", Version: "1.36.1", Args: []string{"--scan-interval=1m"}}
	r.Violations[0].Callers = []sim.Caller{
		{Function: "a/core.Run", File: "a/core/run.go", Line: 7, Link: "https://example.com/run.go#L7"},
	}
	var b strings.Builder
	require.NoError(t, Markdown(&b, r, "description: |\n  ```\n", LogExcerpts{}))
	for _, want := range []string{
		`## \<b\>`, "1.36.1", "--scan-interval=1m", "### What happened", "](<https://example.com/run.go#L7>)",
		"````yaml\ndescription: |\n  ```\n````\n", "```sh\nsimrun x.yaml\n```",
	} {
		assert.Contains(t, b.String(), want)
	}

	b.Reset()
	require.NoError(t, Markdown(&b, sim.Result{Status: sim.Passed}, "", LogExcerpts{}))
	assert.Empty(t, b.String())
}

func TestNoLineOfMarkdownIsACommandToACILog(t *testing.T) {
	const hostile = "a\n::error::x\n##[error]x"
	r := failure()
	r.Name, r.File, r.Reason, r.Reproduce = hostile, hostile, hostile, "simrun '"+hostile+"'"
	r.Autoscaler.Args = []string{"--a=" + hostile, "::error::x"}
	var b strings.Builder
	require.NoError(t, Markdown(&b, r, "data: |\n  ::error::x\n", LogExcerpts{}))
	assert.NotRegexp(t, `(?m)^\s*::|##\[`, b.String())
	assert.Contains(t, b.String(), `--a=a\n::error::x\n`)
}

func TestMarkdownHasTheLogOfAMissedDeadline(t *testing.T) {
	var log LogExcerpts
	say := func(at float64, text string) { log.Add(sim.Event{AtSeconds: at, Kind: sim.EventLog, Text: text}) }
	say(60, "E0103 00:01:00.000000       1 actuator.go:9] couldn't taint 1 nodes")
	for i := range 500 {
		say(61+float64(i), fmt.Sprintf("I0103 00:02:00.000000       1 loop.go:1] scan %d of %c", i, 'a'+i%26))
	}
	say(600, "\t/home/me/src/core/f.go:7 +0x1")
	log.Add(sim.Event{AtSeconds: 660, Kind: sim.EventViolation, Text: "no-overshoot: too many"})
	say(700, "too late")
	var b strings.Builder
	require.NoError(t, Markdown(&b, failure(), "", log))
	assert.Contains(t, b.String(), "1m  actuator.go:9] couldn't taint 1 nodes\n")
	assert.Contains(t, b.String(), "scan 499 of f [20 like it, since 1m6s]")
	assert.Equal(t, 9, strings.Count(b.String(), "loop.go"))
	assert.NotContains(t, b.String(), "/home/me")
	assert.NotContains(t, b.String(), "too late")
}

func TestMarkdownTellsACrashLoopOnce(t *testing.T) {
	r := sim.Result{Status: sim.Failed}
	for i := range 8 {
		at := float64(60 * (i + 1))
		r.Violations = append(r.Violations, sim.Violation{
			Invariant: "no-crash", AtSeconds: at, Message: "nil map", Stack: "main.f()\n\t/home/me/src/core/f.go:7 +0x1",
		})
		r.Story = append(r.Story, sim.Event{AtSeconds: at, Kind: sim.EventViolation, Text: "no-crash: nil map"},
			sim.Event{AtSeconds: at + 10, Kind: sim.EventProcess, Text: "it starts again"})
	}
	var b strings.Builder
	require.NoError(t, Markdown(&b, r, "", LogExcerpts{}))
	assert.Equal(t, 2, strings.Count(b.String(), "nil map"), "once in the story, and once as a violation")
	assert.Equal(t, 1, strings.Count(b.String(), "it starts again"))
	assert.Contains(t, b.String(), "(and 7 more times)")
	assert.Contains(t, b.String(), " core/f.go:7")
	assert.NotContains(t, b.String(), "/home/me")
}
