//go:build linux && (amd64 || arm64)

package binary_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// vandal deletes a busy Node from a function that the compiler inlines. The tests name its lines.
const vandal = `package main

import ("encoding/json"; "log"; "net/http"; "os"; "time")

func remove(url string) (*http.Response, error) {
	return send("DELETE", url) // 6
}

func send(method, url string) (*http.Response, error) {
	request, _ := http.NewRequest(method, url, nil)
	return http.DefaultClient.Do(request) // 11
}

//go:noinline
func never() {
	log.Fatal("unreached") // 16
}

func main() {
	const url = "http://kubernetes.simrun.invalid/api/v1/nodes"
	time.Sleep(time.Minute)
	answer, err := send("GET", url)
	if err != nil {
		never()
	}
	var nodes struct{ Items []struct{ Metadata struct{ Name string } } }
	json.NewDecoder(answer.Body).Decode(&nodes)
	remove(url + "/" + nodes.Items[0].Metadata.Name) // 28
	for i := 0; ; i++ {
		time.Sleep(time.Minute)
		os.Stderr.WriteString("E0101 00:00:00.000000 7 loop.go:9] attempt " + string(rune('0'+i%10)) + " failed\n")
	}
}
`

// buildVandal uses the go command at SIMRUN_OLD_GO, if that is set, to try an older line table.
func buildVandal(t *testing.T, flags ...string) (program, dir string) {
	t.Helper()
	dir = t.TempDir()
	require.NoError(
		t,
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module github.com/some/vandal\ngo 1.18\n"), 0o600),
	)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(vandal), 0o600))
	build := exec.Command(
		cmp.Or(os.Getenv("SIMRUN_OLD_GO"), "go"),
		append([]string{"build", "-ldflags=-s -w"}, flags...)...)
	build.Dir, build.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return filepath.Join(dir, "vandal"), dir
}

func busy(t *testing.T) *scenarios.Scenario {
	return small(
		t,
		"aws",
		"workloads: [{name: web, replicas: 3, cpu: 3}]\ninvariants: {demand-met: {within: 5m}}\n",
	)
}

func TestAViolationNamesItsCallersInAStrippedBinary(t *testing.T) {
	path, _ := buildVandal(t)
	program, err := binary.Open(path, binary.Options{Version: "1.2.3"})
	require.NoError(t, err)
	result := run(t, program, busy(t))
	require.NotEmpty(t, result.Violations, result.Reason)
	const file, link = "github.com/some/vandal/main.go", "https://github.com/some/vandal/blob/v1.2.3/main.go#L"
	assert.Equal(t, []sim.Caller{
		{Function: "main.send", File: file, Line: 11, Link: link + "11"},
		{Function: "main.remove", File: file, Line: 6, Link: link + "6"},
		{Function: "main.main", File: file, Line: 28, Link: link + "28"},
	}, result.Violations[0].Callers)

	overdue := result.Violations[slices.IndexFunc(result.Violations, func(v sim.Violation) bool { return v.Invariant == "demand-met" })]
	assert.Empty(t, overdue.Callers)
	require.Len(t, overdue.Logged, 1)
	assert.Regexp(t, `^loop.go:9\] attempt \d failed$`, overdue.Logged[0].Text)

	t.Run("stopping at requests and lines changes nothing", func(t *testing.T) {
		watched := run(t, autoscaler.Studied(program, autoscaler.Study{Suspect: true, Lines: &source.Tally{}}), busy(t))
		assert.Equal(t, result.TraceHash, watched.TraceHash)
		assert.Equal(t, result.Violations, watched.Violations)
	})

	t.Run("known can name a function", func(t *testing.T) {
		sc := busy(t)
		sc.Known = []scenarios.Known{
			{Autoscaler: scenarios.KindCommand, Violates: result.Violated(), Function: []string{"remove"}},
		}
		requireStatus(t, sim.Known, run(t, program, sc))
		sc.Known[0].Function, sc.Known[0].Violates, sc.Known[0].MayViolate = []string{"move"}, nil, result.Violated()
		assert.Contains(t, run(t, program, sc).Reason, " from main.send, which no known entry covers")
	})
}

func TestLinesAreFollowedAndGoToolCoverReadsThem(t *testing.T) {
	path, dir := buildVandal(t)
	program, tally := open(t, path), &source.Tally{}
	run(t, autoscaler.Studied(program, autoscaler.Study{Lines: tally}), busy(t))
	plan, err := autoscaler.PlanFor(program, busy(t))
	require.NoError(t, err)
	code, err := plan.Code()
	require.NoError(t, err)
	reached := map[int]bool{}
	for _, line := range tally.Reached {
		reached[line] = true
	}
	code = code.With(reached)
	require.Len(t, code.Unentered(), 1)
	assert.Equal(t, "main.never", code.Unentered()[0].Name)

	var profile strings.Builder
	require.NoError(t, code.WriteProfile(&profile))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cover.out"), []byte(profile.String()), 0o600))
	cover := exec.Command("go", "tool", "cover", "-func=cover.out")
	cover.Dir = dir
	out, err := cover.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Regexp(t, `(?s)remove\s+100.0%.*never\s+0.0%`, string(out))

	again := &source.Tally{Skip: tally.Reached}
	run(t, autoscaler.Studied(program, autoscaler.Study{Lines: again}), busy(t))
	assert.Empty(t, again.Reached)
}

func TestABinaryThatCannotBeTracedSaysWhyAndIsStillJudged(t *testing.T) {
	fixture.Slow(t)
	path, _ := buildVandal(t, "-buildmode=pie")
	result := run(t, open(t, path), busy(t))
	requireStatus(t, sim.Failed, result)
	assert.Contains(t, result.Violations[0].Untraced, "position-independent")
}
