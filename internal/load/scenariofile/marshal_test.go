package scenariofile

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simrun/simrun/scenarios"
)

func TestMarshalWritesATidyFileBackUnchanged(t *testing.T) {
	const tidy = `name: tidy
tags: [incident]
cloud: aws
seed: 0
duration: 3d
groups:
  - {name: a, size: 0, max: 0, zone: b, cpu: 500m, memory: 2G}
  - {name: b, size: 3, zones: [a, b], managed: false}
workloads:
  - {name: web, replicas: 0, minAvailable: 50%}
autoscaler:
  kind: escalator
  args:
    - --scaninterval=30s
  config:
    node_groups:
      - {name: a, slow_node_removal_rate: 0, aws: {lifecycle: spot}}
timeline:
  - at: 0s
    deleteServer: {node: b-0}
  - after: cloud.write
    repeat: {every: 1h30m}
    restart: {}
invariants:
  no-surplus: {utilization: 7%}
  no-thrash: off
assert:
  - always: '!nodes["b-0"].exists'
known:
  - autoscaler: escalator
    violates: [assert]
    why: because
`
	data, err := Marshal(load(t, tidy))
	require.NoError(t, err)
	assert.Equal(t, tidy, string(data))
}

// TestMain seeds the property test, unless the command line gives another seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestMarshalRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { requireRoundTrip(t, drawScenario(t)) })
}

func drawScenario(t *rapid.T) *scenarios.Scenario {
	awkward := []string{
		"null",
		"~",
		"no",
		"1.30",
		"010",
		"! x",
		"a: b",
		"- a",
		"<<",
		" lead",
		"*",
		"#",
		"a\n  b\n",
		"{a}",
		"'",
		"\u2028",
		"\x00",
	}
	text := rapid.OneOf(rapid.SampledFrom(awkward), rapid.StringN(1, 20, -1))
	word := rapid.OneOf(
		rapid.SampledFrom([]string{"null", "no", "1.30", "010", "1e3", "oldest"}),
		rapid.StringMatching(`[a-z]([a-z0-9.-]{0,8}[0-9])?`),
	)
	span := func(least time.Duration) time.Duration {
		unit := rapid.SampledFrom([]time.Duration{1, time.Millisecond, time.Second, time.Hour}).Draw(t, "unit")
		return least + unit*time.Duration(rapid.IntRange(0, 999).Draw(t, "span"))
	}
	count := func(least int) int { return rapid.IntRange(least, 100).Draw(t, "count") }
	group := func(name string) scenarios.Group {
		size := count(0)
		return scenarios.Group{
			Name:   name,
			Size:   size,
			Min:    min(size, count(0)),
			Max:    size + count(0),
			Zones:  []string{"a", "b"}[:1+count(0)%2],
			CPU:    scenarios.MilliCPU(count(1) * 250),
			Memory: scenarios.Bytes(rapid.Int64Range(1<<20, 1<<40).Draw(t, "memory")),
			Labels: map[string]string{
				word.Draw(t, "key"): word.Draw(t, "value"),
			},
			Taints:     []scenarios.Taint{{Key: "k", Effect: "NoExecute"}},
			BootTime:   span(0),
			DeleteTime: span(0),
			Age:        span(0),
			Managed:    rapid.Bool().Draw(t, "managed"),
			Resources: map[string]int{
				"a.b/gpu": count(1),
			},
			InstanceType: word.Draw(t, "type"),
			Spot:         rapid.Bool().Draw(t, "spot"),
			CloudTags:    map[string]string{text.Draw(t, "key"): text.Draw(t, "tag")},
			Price:        float64(count(0)) / 7,
		}
	}
	g := word.Draw(t, "group")
	nodes := func() scenarios.Nodes {
		if rapid.Bool().Draw(t, "named") {
			return scenarios.Nodes{Node: g + "-1", Group: g}
		}
		return scenarios.Nodes{
			Node:  scenarios.Random,
			Group: g,
			Count: &scenarios.Amount{Value: count(1), Percent: rapid.Bool().Draw(t, "percent")},
			Over:  span(0),
		}
	}
	merge, err := json.Marshal(
		map[string]any{"spec": map[string]any{text.Draw(t, "key"): []any{text.Draw(t, "text"), nil, true, count(0)}}},
	)
	require.NoError(t, err)

	timeline := []scenarios.Step{
		{
			APIFault: &scenarios.APIFault{
				Op:     "*",
				Effect: scenarios.EffectThrottle,
				Skip:   count(0),
				Count:  count(0),
				Code:   text.Draw(t, "code"),
			},
		},
		{Call: &scenarios.Call{DeleteNodes: []string{g + "-0"}, Group: g, Times: count(1), Every: span(0)}},
		{CreateGroup: new(group("NEW"))},
		{Apply: &scenarios.Apply{Workloads: []scenarios.Workload{DefaultWorkload("late", count(0))}}},
		{Curve: &scenarios.Curve{Name: "late", Replicas: scenarios.Series{{Value: 2.5}, {At: span(1), Value: 7}}}},
		{Deploy: &scenarios.Deploy{Name: "late", Broken: true}},
		{DeleteGroup: &scenarios.GroupRef{Group: "NEW"}},
		{DeleteNode: new(nodes())},
		{DeleteServer: new(nodes())},
		{DetachServer: new(nodes())},
		{Drain: &scenarios.NodeFault{Nodes: nodes(), For: span(0)}},
		{DropWatch: &scenarios.DropWatch{Resource: "pods"}},
		{HoldDeletion: &scenarios.NodeFault{Nodes: scenarios.Nodes{Group: g}, For: span(0)}},
		{NeverJoin: &scenarios.NeverJoin{Group: g, Count: count(0), For: span(0)}},
		{NeverReady: &scenarios.NeverJoin{Group: g, Count: count(0), For: span(0)}},
		{Patch: &scenarios.Patch{Nodes: nodes(), Object: scenarios.ObjectNode, Merge: merge}},
		{Reclaim: &scenarios.Reclaim{Nodes: nodes(), Notice: span(0)}},
		{Resize: &scenarios.Resize{Group: g, Size: new(count(0))}},
		{Restart: &scenarios.Restart{For: span(0)}, Before: "cloud.write", Nth: count(1)},
		{Rollout: &scenarios.GroupRef{Group: g}, Optional: true, Repeat: &scenarios.Repeat{Every: span(time.Hour)}},
		{ScaleWorkload: &scenarios.ScaleWorkload{Name: "web", Replicas: count(0)}},
		{SlowJoin: &scenarios.SlowJoin{NeverJoin: scenarios.NeverJoin{Group: g}, Delay: span(1)}},
		{StaleReads: &scenarios.StaleReads{Op: "kube.nodes.read", Lag: span(1), For: span(0)}},
		{Stockout: &scenarios.Stockout{Zone: "a", Reason: scenarios.Quota, Allow: count(0)}},
		{StopNode: &scenarios.NodeFault{Nodes: nodes(), For: span(0)}},
		{Upgrade: &scenarios.GroupRef{Group: g}},
		{ZoneOutage: &scenarios.ZoneFault{Zone: "a", For: span(0)}},
		{ZoneSplit: &scenarios.ZoneFault{Zone: "a", For: span(0)}},
	}
	// The notices need AWS. setPrice needs a NodePool, and the generated pools of sim/explore survive a file with it.
	// load needs a HorizontalPodAutoscaler, and has its own test.
	require.Len(t, timeline, len(verbs)-5)
	for i := range timeline {
		timeline[i].At = span(0)
	}
	return &scenarios.Scenario{
		Name:        text.Draw(t, "name"),
		Description: strings.TrimSpace(text.Draw(t, "description")),
		Tags: []string{
			text.Draw(t, "tag"),
		},
		Cloud:    scenarios.AWS,
		Seed:     rapid.Int64Min(0).Draw(t, "seed"),
		Duration: span(1000 * time.Hour),
		Groups:   []scenarios.Group{group(g)},
		Workloads: []scenarios.Workload{
			{
				Name:     "web",
				Replicas: count(0),
				CPU:      scenarios.MilliCPU(count(0)),
				Memory:   1 << 20,
				RunFor:   span(0),
				Spread:   scenarios.Skew(count(0)),
				Priority: scenarios.Priority(count(0) - 50),
			},
		},
		Objects: []scenarios.Object{
			{
				APIVersion: "v1",
				Kind:       "ConfigMap",
				Metadata:   scenarios.ObjectMeta{Name: "a", Namespace: "b"},
				Data:       map[string]string{"k": text.Draw(t, "data")},
			},
		},
		Autoscaler: scenarios.Autoscaler{
			Kind: scenarios.KindReference,
			Args: []string{"--a=" + text.Draw(t, "arg")},
			Loop: rapid.Bool().Draw(t, "loop"),
		},
		API:      scenarios.API{Latency: new(span(0)), PageSize: count(0)},
		Timeline: timeline,
		Invariants: map[string]scenarios.InvariantSettings{
			"no-surplus":   {Utilization: new(scenarios.Fraction(rapid.Float64Range(0, 1).Draw(t, "utilization")))},
			"no-overshoot": {Factor: new(rapid.Float64Range(1, 10).Draw(t, "factor"))},
		},
		Assert: []scenarios.Assertion{{Always: strings.TrimSpace(text.Draw(t, "expression") + " x"), Until: new(span(0))}},
	}
}
