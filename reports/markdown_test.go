package reports

import (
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
	require.NoError(t, Markdown(&b, r, "description: |\n  ```\n"))
	for _, want := range []string{
		`## \<b\>`, "1.36.1", "--scan-interval=1m", "### What happened", "](<https://example.com/run.go#L7>)",
		"````yaml\ndescription: |\n  ```\n````\n", "```sh\nsimrun x.yaml\n```",
	} {
		assert.Contains(t, b.String(), want)
	}

	b.Reset()
	require.NoError(t, Markdown(&b, sim.Result{Status: sim.Passed}, ""))
	assert.Empty(t, b.String())
}

func TestNoLineOfMarkdownIsACommandToACILog(t *testing.T) {
	const hostile = "a\n::error::x\n##[error]x"
	r := failure()
	r.Name, r.File, r.Reason, r.Reproduce = hostile, hostile, hostile, "simrun '"+hostile+"'"
	r.Autoscaler.Args = []string{"--a=" + hostile, "::error::x"}
	var b strings.Builder
	require.NoError(t, Markdown(&b, r, "data: |\n  ::error::x\n"))
	assert.NotRegexp(t, `(?m)^\s*::|##\[`, b.String())
	assert.Contains(t, b.String(), `--a=a\n::error::x\n`)
}
