package sim

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
)

const cluster = `
cloud: aws
duration: 1h
groups: [{name: workers, size: 4, min: 1}]
workloads: [{name: web, replicas: 2}]
`

// told runs a scenario with no autoscaler and no bubble, and returns when each text was traced.
func told(t *testing.T, text string) (Result, map[string][]time.Duration) {
	t.Helper()
	times := map[string][]time.Duration{}
	r := Run(t.Context(), nil, fixture.Scenario(t, text), None(), Options{Trace: func(e Event) {
		times[e.Text] = append(times[e.Text], time.Duration(e.AtSeconds*float64(time.Second)))
	}})
	return r, times
}

func TestEqualTimesRunInFileOrderEvenWhenRepeated(t *testing.T) {
	r, _ := told(t, cluster+`
timeline:
  - {at: 1m, repeat: {every: 1m, until: 3m}, scaleWorkload: {name: web, replicas: 3}}
  - {at: 3m, scaleWorkload: {name: web, replicas: 1}}
assert: [finally: workloads.web.running == 1]`)
	require.Equal(t, Passed, r.Status, r.Violations)
}

func TestPickingNodes(t *testing.T) {
	r, times := told(t, cluster+`
timeline:
  - {at: 1m, deleteNode: {node: newest}}
  - {at: 2m, reclaim: {node: oldest, count: 60%, over: 10m, notice: 0s}}`)
	require.Equal(t, Passed, r.Status, r.Violations)
	require.Equal(t, []time.Duration{time.Minute}, times["workers-3 loses its Node"])
	for node, at := range map[string]time.Duration{"workers-0": 2 * time.Minute, "workers-1": 7 * time.Minute, "workers-2": 12 * time.Minute} {
		require.Equal(t, []time.Duration{at}, times[node+" gets notice that it will be reclaimed"])
	}
	require.Equal(t, []int{1, 3}, []int{r.Steps[0].Fired, r.Steps[1].Fired})
}

func TestAStepThatChangesNothingIsAViolation(t *testing.T) {
	for _, step := range []string{
		"at: 1m, stockout: {}", "at: 1m, holdDeletion: {node: workers-0}", "at: 1m, deleteServer: {node: workers-9}",
		"at: 1m, apiFault: {op: cloud.read, effect: error}",
		"before: aws.SetDesiredCapacity, deleteServer: {node: oldest}",
	} {
		r, _ := told(t, cluster+"timeline: [{"+step+"}]")
		require.Equal(t, "violates step-fired", r.Reason, step)
		r, _ = told(t, cluster+"timeline: [{optional: true, "+step+"}]")
		require.Equal(t, Passed, r.Status, step)
	}
}

func TestTheHashCoversWhatHappenedAndNotTheFile(t *testing.T) {
	hash := func(text string) string { r, _ := told(t, cluster+text); return r.TraceHash }
	step := "timeline: [{at: 1m, deleteServer: {node: workers-0}}]\n"
	require.Equal(
		t,
		hash(step),
		hash("# A comment.\nname: other\nseed: 9\ntimeline: [{at: 60s, deleteServer: {node: oldest}}]"),
	)
	require.NotEqual(t, hash(step), hash("timeline: [{at: 61s, deleteServer: {node: workers-0}}]"))
}

func TestAStoryKeepsWhatLedToALateViolation(t *testing.T) {
	var s story
	for i := range 100_000 {
		kind := EventChange
		if i == 50_000 {
			kind = EventViolation
		}
		s.add(Event{AtSeconds: float64(i), Kind: kind})
	}
	events := s.events()
	require.Less(t, len(events), storyLimit)
	i := slices.IndexFunc(events, func(e Event) bool { return e.Kind == EventViolation })
	require.EqualValues(t, 49_900, events[i-100].AtSeconds)
	require.Equal(t, EventGap, events[storyOpening].Kind)
}

func TestAStepSaysThatItsServerWasNeverThere(t *testing.T) {
	r, _ := told(t, cluster+"timeline: [{at: 1m, deleteServer: {node: workers-9}}]")
	require.Len(t, r.Violations, 1)
	require.Contains(t, r.Violations[0].Message, "tested nothing: there was no server workers-9 at that time")
}
