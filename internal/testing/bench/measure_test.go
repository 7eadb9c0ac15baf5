package bench

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/escalator"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// cost is that of one run. The Go runtime's own work, such as collecting garbage, is in cpu alone.
type cost struct {
	wall, cpu, harness, autoscaler time.Duration
	peakMiB                        float64
}

// benchmark reports what a run of Escalator on the scenario costs.
func benchmark(b *testing.B, sc *scenarios.Scenario) {
	c := measure(b, sc.Name, b.N, func(t *testing.T) {
		r := sim.Run(t.Context(), t, sc, escalator.New(), sim.Options{})
		require.Equal(t, sim.Passed, r.Status, "%s %v", r.Reason, r.Violations)
	})
	b.ReportMetric(float64(c.wall), "ns/op")
	b.ReportMetric(float64(sc.Duration)/float64(c.wall), "x-real-time")
	b.ReportMetric(c.harness.Seconds(), "harness-s")
	b.ReportMetric(100*float64(c.harness)/float64(c.cpu), "harness-%")
	b.ReportMetric(100*float64(c.autoscaler)/float64(c.cpu), "autoscaler-%")
	b.ReportMetric(c.peakMiB, "MiB")
}

// measure returns the mean cost of some work.
func measure(b *testing.B, name string, runs int, work func(*testing.T)) (c cost) {
	// A synctest bubble needs a *testing.T, and only a test is given one.
	test := testing.InternalTest{Name: b.Name(), F: func(t *testing.T) { c = profiled(t, name, runs, work) }}
	if !testing.RunTests(func(string, string) (bool, error) { return true, nil }, []testing.InternalTest{test}) {
		b.FailNow()
	}
	return c
}

// profiled keeps its CPU profile in the folder that SIMRUN_PROFILES names, if any.
func profiled(t *testing.T, name string, runs int, work func(*testing.T)) (c cost) {
	debug.FreeOSMemory()
	// The command's workers keep the same untouched block, which makes the collector run less often.
	defer runtime.KeepAlive(make([]byte, 32<<20))
	peak := watchMemory()
	var cpu bytes.Buffer
	require.NoError(t, pprof.StartCPUProfile(&cpu))
	defer pprof.StopCPUProfile()
	began := time.Now()
	for range runs {
		work(t)
	}
	c.wall, c.peakMiB = time.Since(began)/time.Duration(runs), peak()
	pprof.StopCPUProfile()
	if folder := os.Getenv("SIMRUN_PROFILES"); folder != "" {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name+".prof"), cpu.Bytes(), 0o644))
	}

	parsed, err := profile.Parse(&cpu)
	require.NoError(t, err)
	for _, sample := range parsed.Sample {
		spent := time.Duration(sample.Value[1]) / time.Duration(runs)
		c.cpu += spent
		if owner := c.owner(sample); owner != nil {
			*owner += spent
		}
	}
	return c
}

// owner gives a sample to the innermost frame that is either ours or the autoscaler's.
func (c *cost) owner(sample *profile.Sample) (owner *time.Duration) {
	for _, location := range sample.Location {
		for _, line := range location.Line {
			switch name := line.Function.Name; {
			case strings.Contains(name, "/simrun/"):
				return &c.harness
			case strings.Contains(name, "/atlassian/"),
				strings.Contains(name, "/aws-sdk-go/"),
				strings.Contains(name, "client-go/tools/"),
				strings.Contains(name, "client-go/rest"):
				return &c.autoscaler
			case strings.HasPrefix(name, "k8s.io/"):
				owner = &c.autoscaler
			}
		}
	}
	return owner
}

// watchMemory samples what the Go runtime holds from the system, until peak is called.
func watchMemory() (peak func() float64) {
	stop, most := make(chan struct{}), make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		var seen uint64
		for {
			metrics.Read(samples)
			seen = max(seen, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-stop:
				most <- seen
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	return func() float64 {
		close(stop)
		return float64(<-most) / (1 << 20)
	}
}
