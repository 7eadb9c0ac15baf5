package scenariofile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// base is four valid lines, so that what a test appends starts on line 5.
const base = `cloud: aws
duration: 1h
groups:
  - {name: workers, size: 3}
`

func load(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	loaded, _, err := Load("dir/test.yaml", []byte(text), testCatalog())
	require.NoError(t, err)
	require.Len(t, loaded, 1)
	return loaded[0]
}

func mistakes(t *testing.T, text string) Mistakes {
	t.Helper()
	loaded, _, err := Load("test.yaml", []byte(text), testCatalog())
	var found Mistakes
	require.ErrorAs(t, err, &found)
	require.Nil(t, loaded)
	return found
}

func TestDefaults(t *testing.T) {
	want := &scenarios.Scenario{
		Name: "test", Cloud: scenarios.AWS, Seed: 1, Duration: time.Hour, File: "dir/test.yaml", Line: 1,
		Groups: []scenarios.Group{{
			Name: "workers", Size: 3, Max: 10, Zones: []string{"a"}, CPU: 4000, Memory: 16 << 30,
			BootTime: 2 * time.Minute, DeleteTime: 30 * time.Second, Age: time.Hour, Managed: true,
		}},
		Workloads:  []scenarios.Workload{{Name: "web", Replicas: 2, CPU: 1000, Memory: 256 << 20}},
		Autoscaler: scenarios.Autoscaler{Kind: scenarios.KindReference, Loop: true},
	}
	assert.Empty(t, cmp.Diff(want, load(t, base+"workloads: [{name: web, replicas: 2}]")))

	g := load(t, "{cloud: clusterapi, duration: 1h, groups: [{name: big, size: 8}]}").Groups[0]
	assert.Equal(t, 16, g.Max)
	assert.Equal(t, scenarios.MachineDeployment, g.Kind)
}

func TestStepDefaults(t *testing.T) {
	one := scenarios.Nodes{Node: "workers-1", Group: "workers"}
	for text, want := range map[string]scenarios.Step{
		"{at: 1m, reclaim: {node: workers-1}}":               {At: time.Minute, Reclaim: &scenarios.Reclaim{Nodes: one, Notice: 2 * time.Minute}},
		"{at: 0s, deleteServer: {node: RANDOM, count: 30%}}": {DeleteServer: &scenarios.Nodes{Node: scenarios.Random, Group: "workers", Count: &scenarios.Amount{Value: 30, Percent: true}}},
		"{at: 0, holdDeletion: {}}":                          {HoldDeletion: &scenarios.NodeFault{Nodes: scenarios.Nodes{Group: "workers"}}},
		"{after: cloud.write, restart: {}}":                  {After: "cloud.write", Nth: 1, Restart: &scenarios.Restart{For: 10 * time.Second}},
		"{at: 0, stockout: {}}":                              {Stockout: &scenarios.Stockout{Group: "workers", Reason: scenarios.Capacity}},
		"{at: 0, stockout: {zone: a}}":                       {Stockout: &scenarios.Stockout{Zone: "a", Reason: scenarios.Capacity}},
		"{at: 0, slowJoin: {delay: 1m}}":                     {SlowJoin: &scenarios.SlowJoin{NeverJoin: scenarios.NeverJoin{Group: "workers"}, Delay: time.Minute}},
		"{at: 0, apiFault: {op: 'aws.*'}}":                   {APIFault: &scenarios.APIFault{Op: "aws.*", Effect: scenarios.EffectError}},
		"{at: 0, dropWatch: {}}":                             {DropWatch: &scenarios.DropWatch{Resource: "*"}},
		"{at: 0, call: {deleteNodes: [workers-1]}}":          {Call: &scenarios.Call{DeleteNodes: []string{"workers-1"}, Group: "workers", Times: 1, Every: 10 * time.Second}},
		"{at: 0, patch: {node: workers-1, merge: {spec: {b: true, a: null, n: 2, s: '2'}, metadata: {labels: {v: 1.30}}}}}": {Patch: &scenarios.Patch{
			Nodes: one, Object: scenarios.ObjectNode, Merge: json.RawMessage(`{"metadata":{"labels":{"v":"1.30"}},"spec":{"a":null,"b":true,"n":2,"s":"2"}}`),
		}},
	} {
		want.Line = 6
		assert.Empty(t, cmp.Diff(want, load(t, base+"timeline:\n  - "+text).Timeline[0]), text)
	}
}

func TestValuesAreReadAsWritten(t *testing.T) {
	sc := load(t, `
name: 1.30
cloud: aws
seed: 0
duration: 1h
groups: [{name: 010, size: 0, max: 0, bootTime: 0s, managed: no, labels: {v: 1.30, ok: no, 1e3: 0x10}}]
workloads: [{name: no, replicas: 0, cpu: 0, memory: 0}]
api: {latency: 0s}
model: {aws: {healthCheck: 2d, repeatTerminateDecrements: on}, aws.order: BILLING}
invariants: {no-thrash: off, demand-met: false, no-surplus: {utilization: 7%}, no-overshoot: on}
known: [{autoscaler: escalator, versions: 1.30, violates: assert, why: 1}]
`)
	g := sc.Groups[0]
	assert.Equal(
		t,
		[]string{"1.30", "010", "no", "1.30"},
		[]string{sc.Name, g.Name, sc.Workloads[0].Name, sc.Known[0].Versions},
	)
	assert.Equal(t, map[string]string{"v": "1.30", "ok": "no", "1e3": "0x10"}, g.Labels)
	for _, zero := range []any{sc.Seed, g.Max, g.BootTime, g.Managed, sc.Workloads[0].CPU, *sc.API.Latency} {
		assert.Zero(t, zero)
	}
	assert.Equal(
		t,
		map[string]string{"aws.healthCheck": "48h0m0s", "aws.repeatTerminateDecrements": "true", "aws.order": "billing"},
		sc.Model,
	)
	assert.Equal(t, map[string]scenarios.InvariantSettings{
		"no-thrash": {
			Off: true,
		},
		"demand-met":   {Off: true},
		"no-surplus":   {Utilization: new(scenarios.Fraction(0.07))},
		"no-overshoot": {On: true},
	}, sc.Invariants)
}

func TestDocumentsAreNamedInOrder(t *testing.T) {
	loaded, _, err := Load(
		"a/ca-1.29.yaml",
		[]byte("---\n---\n"+base+"---\nname: second\n"+base+"---\n# none\n---\n"+base),
		testCatalog(),
	)
	require.NoError(t, err)
	assert.Equal(
		t,
		[]string{"ca-1.29", "second", "ca-1.29#3"},
		namesOf(loaded, func(sc *scenarios.Scenario) string { return sc.Name }),
	)
	assert.Equal(t, 8, loaded[1].Line)
}

func TestChecksArePlacedAndRunOnlyOnValidScenarios(t *testing.T) {
	cat, calls := testCatalog(), 0
	cat.Clouds[0].Check = func(*scenarios.Scenario) []catalog.Problem {
		return []catalog.Problem{{Path: "groups[0].bootTime", Message: "absent", Warning: true}}
	}
	cat.Checks = append(cat.Checks, func(sc *scenarios.Scenario) []catalog.Problem {
		calls++
		return []catalog.Problem{
			{Path: "autoscaler.args[1]", Message: sc.Autoscaler.Args[1]},
			{Path: "model.aws.order", Message: "dotted"},
		}
	})
	text := base + "autoscaler: {args: [--v, 4, --bad]}\nmodel: {aws.order: oldest}\n"
	_, warnings, err := Load("f", []byte(text), cat)
	assert.EqualError(t, err, "f:5:29: --bad\nf:6:20: dotted")
	require.Len(t, warnings, 1)
	assert.Equal(t, "f:4:5: warning: absent", warnings[0].String())

	for _, flaw := range []string{"seed: x", "seed: 1\nseed: 2"} {
		_, _, err = Load("f", []byte(text+flaw), cat)
		assert.NotContains(t, err.Error(), "dotted", "beside another mistake, only flags are checked")
	}
	assert.Equal(t, 2, calls, "a file whose YAML is flawed is not checked at all")
}

func TestPodThatFitsNoGroupIsWarned(t *testing.T) {
	for workload, warned := range map[string]bool{
		"cpu: 4, tolerations: [{key: gpu, operator: Exists}]":       false,
		"cpu: 4001m, tolerations: [{key: gpu, operator: Exists}]":   true,
		"memory: 17Gi, tolerations: [{key: gpu, operator: Exists}]": true,
		"cpu: 1": true,
	} {
		_, warnings, err := Load(
			"f",
			[]byte(`{cloud: aws, duration: 1h, groups: [{name: g, size: 1, taints: [{key: gpu, effect: NoSchedule}]}],
			workloads: [{name: w, replicas: 1, `+workload+`}]}`),
			testCatalog(),
		)
		require.NoError(t, err)
		assert.Equal(t, warned, len(warnings) == 1, workload)
	}
}

func TestResizeOutOfBoundsIsWarned(t *testing.T) {
	for fields, warned := range map[string]bool{"size: 10": false, "size: 11": true, "size: 11, max: 11": false} {
		_, warnings, err := Load("f", []byte(withStep("at: 0, resize: {"+fields+"}")), testCatalog())
		require.NoError(t, err)
		assert.Equal(t, warned, len(warnings) == 1, fields)
	}
}

func TestConfigByPath(t *testing.T) {
	dir := t.TempDir()
	config := filepath.Join(dir, "escalator.yaml")
	loadWith := func(content string) ([]*scenarios.Scenario, error) {
		require.NoError(t, os.WriteFile(config, []byte(content), 0o600))
		loaded, _, err := Load(
			filepath.Join(dir, "s.yaml"),
			[]byte(base+"autoscaler: {kind: escalator, config: escalator.yaml}"),
			testCatalog(),
		)
		return loaded, err
	}
	loaded, err := loadWith("node_groups:\n  - {name: workers, slow_node_removal_rate: 0}\n")
	require.NoError(t, err)
	assert.Equal(
		t,
		[]scenarios.EscalatorGroup{{Name: "workers", SlowRemovalRate: new(0)}},
		loaded[0].Autoscaler.Config.NodeGroups,
	)

	_, err = loadWith("node_groups:\n  - name: worker\n    max_nods: 3\n")
	assert.EqualError(t, err, config+`:2:11: unknown group "worker"; did you mean "workers"?`+"\n"+
		config+`:3:5: unknown key "max_nods" in an item of node_groups; did you mean "max_nodes"?`)
}

func TestWithArgsReplacesFlagsOfTheSameName(t *testing.T) {
	a := scenarios.Autoscaler{
		Kind: scenarios.KindReference,
		Args: []string{"--nodes=1:2:a", "--v=4", "--nodes=1:2:b", "--regional"},
	}
	got, err := WithArgs(a, []string{"--nodes", "0:9:c", "--regional=false"})
	require.NoError(t, err)
	assert.Equal(t, []string{"--v=4", "--nodes=0:9:c", "--regional=false"}, got.Args)
	assert.Equal(t, "--nodes=1:2:a", a.Args[0])

	got, err = WithArgs(
		scenarios.Autoscaler{Kind: scenarios.KindCommand, Args: []string{"serve", "--port", "1", "-x"}},
		[]string{"--port", "2"},
	)
	require.NoError(t, err)
	assert.Equal(t, []string{"serve", "-x", "--port", "2"}, got.Args)

	_, err = WithArgs(a, []string{"other.yaml"})
	assert.ErrorContains(t, err, `"other.yaml" is not a flag`)
}

func TestVerbTableMatchesStep(t *testing.T) {
	var want []string
	for _, f := range fieldsOf(reflect.TypeFor[scenarios.Step]()) {
		if f.fallback.Kind() == reflect.Pointer && f.key != "repeat" {
			want = append(want, f.key)
		}
	}
	slices.Sort(want)
	assert.Equal(t, want, namesOf(Verbs(), func(v Verb) string { return v.Name }))
}

func TestDescribe(t *testing.T) {
	for text, want := range map[string]string{
		"deleteServer: {node: workers-0}":                             "deleteServer node=workers-0",
		"stopNode: {node: oldest, count: 2, for: 90m}":                "stopNode node=oldest group=workers count=2 for=1h30m",
		"apiFault: {op: cloud.write}":                                 "apiFault op=cloud.write effect=error",
		"call: {deleteNodes: [workers-0, workers-1], retries: 1}":     "call deleteNodes=[workers-0, workers-1] retries=1",
		`patch: {node: workers-0, merge: {spec: {a: null, b: "\n"}}}`: `patch node=workers-0 merge={spec: {a: null, b: "\n"}}`,
		"restart: {}": "restart",
	} {
		step := load(t, base+"timeline:\n  - at: 5m\n    "+text).Timeline[0]
		assert.Equal(t, want, Describe(step))
		assert.Equal(t, strings.Fields(want)[0], step.Verb())
	}
}

func TestNumbersMayHaveAnExponent(t *testing.T) {
	const text = `
cloud: aws
duration: 1h
groups: [{name: a, size: 1, price: 2.5E-01}]
invariants: {no-surplus: {utilization: 6.401576995849609e1%}}`
	loaded, _, err := Load("f", []byte(text), testCatalog())
	require.NoError(t, err)
	assert.Equal(t, 0.25, loaded[0].Groups[0].Price)
	assert.Equal(t, scenarios.Fraction(0.6401576995849609), *loaded[0].Invariants["no-surplus"].Utilization)
}
