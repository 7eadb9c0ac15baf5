package reports

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/reports/internal/drawing/drawingtest"
	"github.com/simrun/simrun/sim"
)

func TestRunsThatPassLeaveRoomForThoseThatFail(t *testing.T) {
	timeline := new(Timeline)
	r := drawingtest.Crowd(1000, timeline.Add)
	var h HTML
	var report Report
	for i := range 21 {
		r.Status = sim.Passed
		if i == 20 {
			r.Status = sim.Failed
		}
		h.Draw(i, r, timeline)
		report.Runs = append(report.Runs, r)
	}
	var page bytes.Buffer
	require.NoError(t, h.Write(&page, report))
	assert.Less(t, page.Len(), 12<<20)
	assert.Contains(t, page.String(), "This report has no timeline of this run")
	first := strings.Split(page.String(), `<details class="run"`)[1]
	assert.True(t, strings.HasPrefix(first, ` id="run-21" open `))
	assert.True(t, strings.Contains(first, `class="timeline"`))
}

func BenchmarkHTMLOfAThousandNodes(b *testing.B) {
	for b.Loop() {
		var h HTML
		timeline := new(Timeline)
		r := drawingtest.Crowd(1000, timeline.Add)
		h.Draw(0, r, timeline)
		require.NoError(b, h.Write(io.Discard, Report{Runs: []sim.Result{r}}))
	}
}
