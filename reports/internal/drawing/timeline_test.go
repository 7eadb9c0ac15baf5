package drawing

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/reports/internal/drawing/drawingtest"
	"github.com/simrun/simrun/sim"
)

func TestATimelineDoesNotGrowWithItsRun(t *testing.T) {
	timeline := new(Timeline)
	r := drawingtest.Crowd(20_000, timeline.Add)
	d := timeline.Draw(r)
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
	timeline := new(Timeline)
	r := drawingtest.Crowd(1000, timeline.Add)
	timeline.Add(sim.Event{Kind: sim.EventWrite, Text: "the cause", Request: 7})
	for range 1000 {
		timeline.Add(sim.Event{Kind: sim.EventWrite, Text: "another", Request: 8})
	}
	timeline.Add(sim.Event{Kind: sim.EventLog, Text: "last words"})
	timeline.Add(sim.Event{Kind: sim.EventViolation, Text: "the violation", Request: 7})
	var texts []string
	for _, e := range timeline.Draw(r).Events {
		if e.Kind == sim.EventWrite || e.Kind == sim.EventViolation || e.Text == "last words" {
			texts = append(texts, e.Text)
		}
	}
	assert.Equal(
		t,
		[]string{"the cause", "another", "last words", "the violation"},
		slices.Compact(texts[slices.Index(texts, "the cause"):]),
	)
}

func TestNoSortOfWriteDisplacesOneThatScales(t *testing.T) {
	timeline := new(Timeline)
	chatter := func() {
		for range 10_000 {
			timeline.Add(sim.Event{Kind: sim.EventWrite, Op: "kube.leases.update", Housekeeping: true})
			timeline.Add(sim.Event{Kind: sim.EventWrite, Op: "kube.nodes.update"})
			timeline.Add(sim.Event{Kind: sim.EventWrite, Op: "aws.SetDesiredCapacity", Failed: true})
		}
	}
	chatter()
	timeline.Add(sim.Event{Kind: sim.EventWrite, Op: "aws.SetDesiredCapacity", Text: "the one"})
	chatter()
	assert.True(
		t,
		slices.ContainsFunc(timeline.Draw(sim.Result{}).Events, func(e listedEvent) bool { return e.Text == "the one" }),
	)
}

func TestGapsAccountForEveryEvent(t *testing.T) {
	timeline := new(Timeline)
	for i := range 1000 {
		timeline.Add(sim.Event{Kind: sim.EventLog, AtSeconds: float64(i)})
		if i == 699 {
			timeline.Add(sim.Event{Kind: sim.EventWrite, AtSeconds: 699})
		}
	}
	events := timeline.Draw(sim.Result{}).Events
	assert.Equal(t, "292 log lines left out, from here to 11m32s", events[400].Text)
	assert.Equal(t, "282 log lines left out, from here to 16m30s", events[418].Text)
	assert.Len(t, events, 1000-292-282+2+1)
}
