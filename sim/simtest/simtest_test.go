package simtest_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	contract "github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/explore"
	"github.com/simrun/simrun/sim/simtest"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "10")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// planted has a defect that no scenario tells of.
func planted(sc *scenarios.Scenario) (*contract.Plan, error) {
	defective := *sc
	defective.Autoscaler.Defects = []string{"clusterapi-delete-twice"}
	return contract.PlanFor(autoscaler, &defective)
}

func skipping(*scenarios.Scenario) (*contract.Plan, error) {
	return nil, &contract.Skip{Reason: "not for me"}
}

func checkCalls(autoscaler sim.Autoscaler) func(*testing.T) {
	return func(t *testing.T) {
		cluster := simtest.Parse(
			t,
			"{cloud: clusterapi, duration: 1h, groups: [{name: workers, size: 5}], autoscaler: {loop: false}}",
		)
		simtest.Check(t, autoscaler, explore.Scenarios(explore.Options{Around: cluster}))
	}
}

func custom(name string, check func(invariants.View) error) func(*testing.T) {
	return func(t *testing.T) {
		simtest.Run(t, autoscaler, "testdata/scenarios", invariants.Custom{Name: name, Check: check})
	}
}

// users are tests that a user might write. Most fail, so they run in a process of their own.
var users = map[string]func(*testing.T){
	"defect":       func(t *testing.T) { simtest.Run(t, contract.Planner(planted), "builtin:clusterapi-delete-twice") },
	"skipped":      func(t *testing.T) { simtest.Run(t, contract.Planner(skipping), "builtin:gce") },
	"skipped here": func(t *testing.T) { simtest.Run(t, contract.Planner(skipping), "testdata/scenarios") },
	"missing":      func(t *testing.T) { simtest.Run(t, autoscaler, "testdata/nowhere") },
	"empty":        func(t *testing.T) { simtest.Run(t, autoscaler, "testdata/golden") },
	"mistake":      func(t *testing.T) { simtest.Parse(t, "cloud: aws\nduration: 5\n") },
	"golden":       TestTranscripts,
	"planted":      checkCalls(contract.Planner(planted)),
	"mended":       checkCalls(autoscaler),
	"all skipped":  checkCalls(contract.Planner(skipping)),
	"invalid":      func(t *testing.T) { simtest.Check(t, autoscaler, rapid.Just(&scenarios.Scenario{Cloud: "aws"})) },
	"taken name":   custom("no-leak", func(invariants.View) error { return nil }),
	"panic":        custom("mine", func(invariants.View) error { panic("oops") }),
	"too big": custom("at-most-two", func(v invariants.View) error {
		if target := v.Groups()["workers"].Target; target > 2 {
			return fmt.Errorf("the target is %d", target)
		}
		return nil
	}),
}

func TestUser(t *testing.T) {
	if test := users[os.Getenv("SIMTEST_USER")]; test != nil {
		test(t)
	} else {
		t.Skip("other tests run this one")
	}
}

func project(t *testing.T) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("testdata")))
	return dir
}

func goTest(t *testing.T, dir, user string, flags ...string) (output string, passed bool) {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(
		t.Context(),
		self,
		append([]string{"-test.run=^TestUser$", "-test.v", "-test.timeout=5m"}, flags...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "SIMTEST_USER="+user)
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func TestEachFailureSaysWhy(t *testing.T) {
	for user, why := range map[string]string{
		"defect":      "VIOLATION   intended-count",
		"skipped":     "every scenario was skipped",
		"missing":     "testdata/nowhere: no such file",
		"empty":       "testdata/golden holds no scenario",
		"mistake":     "scenario:2:11",
		"all skipped": "nothing was tested: not for me",
		"invalid":     "the generator made a scenario that is not valid",
		"taken name":  `there is already an invariant called "no-leak"`,
		"panic":       "mine: its check panicked: oops",
		"too big":     "at-most-two: the target is 3",
	} {
		t.Run(user, func(t *testing.T) {
			output, passed := goTest(t, project(t), user)
			assert.False(t, passed)
			assert.Contains(t, output, why)
			assert.NotContains(t, output, "OK, passed")
		})
	}
}

func TestItFailsIfAllThatRunPicksIsSkipped(t *testing.T) {
	dir := project(t)
	other := "{name: other, cloud: aws, duration: 5m, groups: [{name: a, size: 1}]}"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "testdata/scenarios/other.yaml"), []byte(other), 0o600))
	output, passed := goTest(t, dir, "skipped here", "-test.run=^TestUser$/^other$")
	assert.False(t, passed)
	assert.Contains(t, output, "every scenario was skipped")
}

func TestAnInvariantSeesTheWholeRun(t *testing.T) {
	var times []time.Duration
	var last string
	custom("looks", func(v invariants.View) error {
		times = append(times, v.Now())
		if v.Ended() {
			last = fmt.Sprint(
				v.Groups()["workers"].Launched,
				v.Nodes(),
				v.Workloads(),
				v.Calls("cloud.write") > 0,
				v.Calls("kube.leases.*"),
			)
		}
		return nil
	})(t)
	assert.Equal(t, []time.Duration{0, 40 * time.Minute}, []time.Duration{times[0], times[len(times)-1]})
	assert.Equal(
		t,
		"1 map[workers-0:{true true false false} workers-1:{true true false false}] map[web:{2 0 0 2 2 2}] true 0",
		last,
	)
}

func TestAGoldenTranscriptIsWrittenOnlyOnRequestAndThenCompared(t *testing.T) {
	dir := project(t)
	output, passed := goTest(t, dir, "golden")
	require.False(t, passed)
	assert.Contains(t, output, "add -simtest.update to write it")
	output, passed = goTest(t, dir, "golden", "-simtest.update", "-simtest.trace")
	require.True(t, passed, output)
	assert.Contains(t, output, "kube.nodes.list")

	file := filepath.Join(dir, "testdata/golden/TestUser_burst.txt")
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(data), "\n", "\r\n")), 0o600))
	output, passed = goTest(t, dir, "golden")
	require.True(t, passed, output)

	require.NoError(
		t,
		os.WriteFile(file, []byte(strings.Replace(string(data), "target 2 -> 3", "target 2 -> 4", 1)), 0o600),
	)
	output, passed = goTest(t, dir, "golden")
	assert.False(t, passed)
	assert.Regexp(t, `(?s)-.*target 2 -> 4.*\+.*target 2 -> 3`, output)
}

func TestAPlantedDefectIsFoundSavedAndReplayedFirst(t *testing.T) {
	dir := project(t)
	output, passed := goTest(t, dir, "planted", "-rapid.checks=2000")
	require.False(t, passed, output)
	assert.NotContains(t, output, "OK, passed")
	assert.NoDirExists(t, filepath.Join(dir, "testdata/rapid"))
	saved, err := filepath.Glob(filepath.Join(dir, "testdata/findings/TestUser/*.yaml"))
	require.NoError(t, err)
	require.Len(t, saved, 1, output)
	data, err := os.ReadFile(saved[0])
	require.NoError(t, err)
	assert.LessOrEqual(t, len(simtest.Parse(t, string(data)).Timeline), 4)

	subtest := "TestUser/" + strings.TrimSuffix(filepath.Base(saved[0]), ".yaml")
	output, passed = goTest(t, dir, "planted", "-rapid.checks=1", "-rapid.seed=2")
	assert.False(t, passed)
	assert.Contains(t, output, "--- FAIL: "+subtest)
	assert.NotContains(t, output, "[rapid]")

	output, passed = goTest(t, dir, "mended")
	assert.True(t, passed, output)
	assert.Contains(t, output, "--- PASS: "+subtest)
}

func TestTheManualShowsTheseExamples(t *testing.T) {
	manual, err := os.ReadFile("../../docs/go-test.md")
	require.NoError(t, err)
	examples, err := os.ReadFile("example_test.go")
	require.NoError(t, err)
	tests := regexp.MustCompile(`(?ms)^func Test.*?^}`).FindAllString(string(examples), -1)
	require.NotEmpty(t, tests)
	for _, test := range tests {
		assert.Contains(t, string(manual), test)
	}
}
