package examples_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/simtest"
)

func TestAnHTMLReport(t *testing.T) {
	var timeline reports.Timeline
	result := sim.Run(t.Context(), t, simtest.Parse(t, idleCluster), reference.New(), sim.Options{Trace: timeline.Add})

	var page reports.HTML
	page.Draw(0, result, &timeline)
	var text bytes.Buffer
	require.NoError(t, page.Write(&text, reports.Report{Runs: []sim.Result{result}}))
	require.NoError(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "report.html"), text.Bytes(), 0o644))
	require.Contains(t, text.String(), "workers-0 is being deleted")
}

func TestAComparison(t *testing.T) {
	run := func(name, settings string) reports.Side {
		result := sim.Run(t.Context(), t, simtest.Parse(t, idleCluster+settings), reference.New(), sim.Options{})
		return reports.Side{Name: name, Runs: []sim.Result{result}}
	}
	slow := run("slow", "autoscaler: {args: [--scale-down-unneeded-time=30m]}")
	comparison, err := reports.Compare(run("default", ""), slow)
	require.NoError(t, err)
	require.NoError(t, comparison.Text(t.Output()))
	nodeHours := comparison.Scenarios[0].Figures[0]
	require.Greater(t, nodeHours.After.Mean, nodeHours.Before.Mean)
}
