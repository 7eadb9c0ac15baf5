package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
)

// BenchmarkExploring sets builds of simrun side by side, on the clouds that every release has.
func BenchmarkExploring(b *testing.B) {
	const runs = 200
	programs, autoscalers := filepath.SplitList(
		os.Getenv("SIMRUN_PROGRAMS"),
	), filepath.SplitList(
		os.Getenv("SIMRUN_CLUSTER_AUTOSCALER"),
	)
	if len(programs) == 0 || len(autoscalers) == 0 {
		b.Skip("skipped: it needs SIMRUN_PROGRAMS and SIMRUN_CLUSTER_AUTOSCALER")
	}
	for _, cloud := range []string{scenarios.AWS, scenarios.ClusterAPI, scenarios.GCE, scenarios.Magnum} {
		for _, program := range programs {
			b.Run(cloud+"/"+filepath.Base(program), func(b *testing.B) {
				var seconds, findings float64
				for seed := 1; b.Loop(); seed++ {
					explore := exec.CommandContext(b.Context(), program, "explore", "--cloud", cloud, "--binary", autoscalers[0],
						"--runs", strconv.Itoa(runs), "--seed", strconv.Itoa(seed), "--shrink-runs", "1", "--jobs", "1",
						"--format", "json", "--out", b.TempDir())
					output, exited := explore.Output() // It exits 1 if it finds something.
					var report reports.Report
					require.NoError(b, json.Unmarshal(output, &report), exited)
					seconds += (explore.ProcessState.UserTime() + explore.ProcessState.SystemTime()).Seconds()
					findings += float64(len(report.Runs))
				}
				b.ReportMetric(seconds/float64(runs*b.N), "cpu-s/run")
				b.ReportMetric(findings/float64(b.N), "findings")
			})
		}
	}
}
