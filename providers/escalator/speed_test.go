package escalator

import (
	"bytes"
	"io/fs"
	"os"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// TestSpeed is a benchmark that asserts no figure. It is a test because a bubble needs a *testing.T.
func TestSpeed(t *testing.T) {
	if os.Getenv("SIMRUN_BENCH") == "" {
		t.Skip("a benchmark: run make bench")
	}
	text, err := fs.ReadFile(scenarios.Corpus(), "aws/escalator-max-node-age.yaml")
	require.NoError(t, err)
	sc := load(t, string(text))[0]

	const runs = 10
	var cpu bytes.Buffer
	require.NoError(t, pprof.StartCPUProfile(&cpu))
	began := time.Now()
	for range runs {
		require.Equal(t, sim.Passed, sim.Run(t.Context(), t, sc, New(), sim.Options{}).Status)
	}
	elapsed := time.Since(began)
	pprof.StopCPUProfile()
	if path := os.Getenv("SIMRUN_PROFILE"); path != "" {
		require.NoError(t, os.WriteFile(path, cpu.Bytes(), 0o644))
	}

	parsed, err := profile.Parse(&cpu)
	require.NoError(t, err)
	spent := map[string]float64{}
	total := 0.0
	for _, sample := range parsed.Sample {
		spent[owner(sample)] += float64(sample.Value[1])
		total += float64(sample.Value[1])
	}
	virtual := runs * sc.Duration
	t.Logf("%s: %.0f virtual seconds per wall second, %.0f per CPU second", sc.Name, virtual.Seconds()/elapsed.Seconds(), float64(virtual)/total)
	t.Logf("CPU: harness %.0f%%, Escalator and its SDKs %.0f%%, the Go runtime on its own %.0f%%",
		100*spent["harness"]/total, 100*spent["autoscaler"]/total, 100*spent["runtime"]/total)
}

// owner gives a sample to the innermost frame that is either ours or the autoscaler's.
func owner(sample *profile.Sample) string {
	owner := "runtime"
	for _, location := range sample.Location {
		for _, line := range location.Line {
			switch name := line.Function.Name; {
			case strings.Contains(name, "/simrun/"):
				return "harness"
			case strings.Contains(name, "/atlassian/"), strings.Contains(name, "/aws-sdk-go/"), strings.Contains(name, "client-go/tools/"), strings.Contains(name, "client-go/rest"):
				return "autoscaler"
			case strings.HasPrefix(name, "k8s.io/"):
				owner = "autoscaler"
			}
		}
	}
	return owner
}
