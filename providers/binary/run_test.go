//go:build linux && (amd64 || arm64)

package binary_test

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/providers/escalator"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// builtinClouds is taken before any test registers a cloud of its own.
var builtinClouds = registry.Catalog().CloudNames()

func run(t testing.TB, autoscaler sim.Autoscaler, sc *scenarios.Scenario) sim.Result {
	bubble, _ := t.(*testing.T)
	return sim.Run(t.Context(), bubble, sc, autoscaler, sim.Options{})
}

func build(t testing.TB, pkg string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), path.Base(pkg))
	out, err := exec.Command("go", "build", "-ldflags=-s", "-o", program, pkg).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return program
}

func requireStatus(t testing.TB, want sim.Status, result sim.Result) {
	t.Helper()
	require.Equal(t, want, result.Status, "%s: %s %v", result.Name, result.Reason, result.Violations)
}

// passesAndRepeats runs each cloud's plain scenario, and each again to compare the traces.
func passesAndRepeats(t *testing.T, program sim.Autoscaler) {
	for _, cloud := range builtinClouds {
		t.Run(cloud, func(t *testing.T) {
			t.Parallel()
			sc := fixture.Corpus(t, cloud+"-grow-drain-shrink")[0]
			first := run(t, program, sc)
			if first.Status == sim.Skipped && strings.Contains(first.Reason, "built without") {
				t.Skip(first.Reason)
			}
			requireStatus(t, sim.Passed, first)
			assert.Equal(t, first.TraceHash, run(t, program, sc).TraceHash)
		})
	}
}

const referenceCommand = "github.com/simrun/simrun/providers/reference/cmd/reference"

func TestTheReferenceAsACommand(t *testing.T) {
	fixture.Slow(t)
	program := open(t, build(t, referenceCommand))
	assert.Equal(t, scenarios.KindCommand, program.Kind())
	passesAndRepeats(t, program)

	t.Run("a defect is caught", func(t *testing.T) {
		sc := fixture.Corpus(t, "magnum-server-deleted")[0]
		requireStatus(t, sim.Passed, run(t, program, sc))
		sc.Autoscaler.Args = append(sc.Autoscaler.Args, "--defect=magnum-empty-id")
		assert.Subset(t, run(t, program, sc).Violated(), sc.Catches["magnum-empty-id"])
	})
	t.Run("a restart between a write and its reply", func(t *testing.T) {
		requireStatus(t, sim.Passed, run(t, program, small(t, "aws", `
workloads: [{name: web, replicas: 2, cpu: 3}]
timeline:
  - {at: 1m, scaleWorkload: {name: web, replicas: 3}}
  - {after: cloud.write, restart: {}}
  - {at: 5m, scaleWorkload: {name: web, replicas: 4}}
assert: [{finally: groups.workers.target == 4}]`)))
	})
}

func TestEscalatorAsABinaryAgreesWithInProcess(t *testing.T) {
	fixture.Slow(t)
	program := open(t, build(t, "github.com/atlassian/escalator/cmd"))
	assert.Equal(t, scenarios.KindEscalator, program.Kind())
	assert.Equal(t, "1.16.2", program.Version())
	compared := 0
	for _, sc := range fixture.Corpus(t, scenarios.AWS) {
		if _, err := autoscaler.PlanFor(program, sc); sc.Autoscaler.Kind != scenarios.KindEscalator || err != nil {
			continue
		}
		compared++
		t.Run(sc.Name, func(t *testing.T) {
			want, got := run(t, escalator.New(), sc), run(t, program, sc)
			require.NotEqual(t, sim.Error, want.Status, want.Reason)
			requireStatus(t, want.Status, got)
			assert.ElementsMatch(t, want.Violated(), got.Violated())
		})
	}
	assert.GreaterOrEqual(t, compared, 3)
}

// releases returns the cluster-autoscaler binaries that the environment lists.
func releases(t testing.TB) []string {
	paths := filepath.SplitList(os.Getenv("SIMRUN_CLUSTER_AUTOSCALER"))
	if len(paths) == 0 {
		t.Skip("skipped: SIMRUN_CLUSTER_AUTOSCALER lists no cluster-autoscaler binaries")
	}
	return paths
}

func TestClusterAutoscaler(t *testing.T) {
	for _, file := range releases(t) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			program := open(t, file)
			require.Equal(t, scenarios.KindClusterAutoscaler, program.Kind())
			passesAndRepeats(t, program)
			for _, sc := range fixture.Corpus(t, "") {
				if sc.Autoscaler.Kind == scenarios.KindEscalator {
					continue
				}
				t.Run(sc.Name, func(t *testing.T) {
					t.Parallel()
					result := run(t, program, sc)
					if result.Status == sim.Skipped || strings.Contains(result.Reason, "unknown flag") {
						t.Skip(result.Reason)
					} else if result.Status != sim.Known {
						requireStatus(t, sim.Passed, result)
					}
				})
			}
		})
	}
}

func BenchmarkReference(b *testing.B) { benchmark(b, build(b, referenceCommand)) }

func BenchmarkClusterAutoscaler(b *testing.B) {
	for _, file := range releases(b) {
		b.Run(filepath.Base(file), func(b *testing.B) { benchmark(b, file) })
	}
}

// benchmark reports how many times faster than real time a run is, and the share of the CPU time
// that is ours: the supervisor, the fakes and the invariants together.
func benchmark(b *testing.B, file string) {
	program := open(b, file)
	for _, cloud := range builtinClouds {
		b.Run(cloud, func(b *testing.B) {
			measure(b, program, fixture.Corpus(b, cloud+"-grow-drain-shrink")[0])
		})
	}
}

func measure(b *testing.B, program *binary.Binary, sc *scenarios.Scenario) {
	ours, its := -cpuSeconds(b, syscall.RUSAGE_SELF), -cpuSeconds(b, syscall.RUSAGE_CHILDREN)
	for b.Loop() {
		requireStatus(b, sim.Passed, run(b, program, sc))
	}
	ours, its = ours+cpuSeconds(b, syscall.RUSAGE_SELF), its+cpuSeconds(b, syscall.RUSAGE_CHILDREN)
	virtual := sc.Duration.Seconds() * float64(b.N)
	b.ReportMetric(virtual/b.Elapsed().Seconds(), "x-real-time")
	b.ReportMetric((ours+its)/float64(b.N), "cpu-s/op")
	b.ReportMetric(100*ours/(ours+its), "%-simrun")
}

func cpuSeconds(b *testing.B, who int) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(who, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}
