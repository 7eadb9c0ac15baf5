package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/sim"
)

// crowd is a run in which each of so many servers is launched, drained and deleted, with much chatter.
func crowd(servers int) (sim.Result, *Timeline) {
	t, at := &Timeline{}, 0.0
	add := func(e sim.Event) {
		e.AtSeconds, at = at, at+0.05
		t.Add(e)
	}
	add(sim.Event{Kind: sim.EventChange, Group: "g", Size: &sim.Size{}})
	for _, phase := range []string{"booting", "ready", "marked", "deleting", "gone"} {
		for i := range servers {
			name := fmt.Sprint("g-", i)
			add(sim.Event{Kind: sim.EventWrite, Text: "kube.nodes.update " + name + " -> 200"})
			add(
				sim.Event{
					Kind:   sim.EventChange,
					Group:  "g",
					Server: name,
					Phase:  phase,
					Text:   name + " is " + phase,
					Size:   &sim.Size{Target: servers, Ready: i},
				},
			)
			add(sim.Event{Kind: sim.EventLog, Text: "looking at " + name})
			for pod := range 6 {
				add(sim.Event{Kind: sim.EventPod, Pending: pod})
				add(sim.Event{Kind: sim.EventRead, Text: "kube.pods.get -> 200"})
			}
		}
	}
	return sim.Result{Name: "crowd", Status: sim.Failed, VirtualSeconds: at}, t
}

func TestATimelineDoesNotGrowWithItsRun(t *testing.T) {
	r, timeline := crowd(20_000)
	d := timeline.drawing(r)
	data, err := json.Marshal(d)
	require.NoError(t, err)
	assert.Less(t, len(data), 2<<20)
	assert.Len(t, d.Notes, 3, "each omission is owned up to")
	assert.InDelta(t, r.VirtualSeconds, d.Reads[len(d.Reads)-1], timeline.reads.grain+1, "the markers reach the end")
}

func TestThinningKeepsTheExtremesAndTheEnd(t *testing.T) {
	var c curve
	for i := range 100_000 {
		count, odd := map[int]int{777: 500, 778: 0}[i]
		if !odd {
			count = 10 + i%3
		}
		c.set(float64(i), count)
	}
	assert.LessOrEqual(t, len(c), mostPoints)
	assert.Subset(t, c, curve{{777, 500}, {778, 0}, {99_999, 10}})
}

func TestALateViolationKeepsItsRequestAndTheLogBeforeIt(t *testing.T) {
	r, timeline := crowd(1000)
	timeline.Add(sim.Event{Kind: sim.EventWrite, Text: "the cause", Request: 7})
	for range 1000 {
		timeline.Add(sim.Event{Kind: sim.EventWrite, Text: "another", Request: 8})
	}
	timeline.Add(sim.Event{Kind: sim.EventLog, Text: "last words"})
	timeline.Add(sim.Event{Kind: sim.EventViolation, Text: "the violation", Request: 7})
	var texts []string
	for _, e := range timeline.drawing(r).Events {
		texts = append(texts, e.Text)
	}
	assert.Equal(
		t,
		[]string{"the cause", "another", "last words", "the violation"},
		slices.Compact(texts[slices.Index(texts, "the cause"):]),
	)
}

func TestRunsThatPassLeaveRoomForThoseThatFail(t *testing.T) {
	r, timeline := crowd(1000)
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
	assert.Less(t, page.Len(), roomForExpected+4<<20)
	assert.Contains(t, page.String(), "This report has no timeline of this run")
	first := strings.Split(page.String(), `<details class="run"`)[1]
	assert.True(t, strings.HasPrefix(first, ` id="run-21" open>`))
	assert.True(t, strings.Contains(first, `class="timeline"`))
}

func BenchmarkHTMLOfAThousandNodes(b *testing.B) {
	for b.Loop() {
		var h HTML
		r, timeline := crowd(1000)
		h.Draw(0, r, timeline)
		require.NoError(b, h.Write(io.Discard, Report{Runs: []sim.Result{r}}))
	}
}
