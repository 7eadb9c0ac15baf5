package shrink_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/escalator"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/explore"
	"github.com/simrun/simrun/sim/shrink"
)

func onReference(t *testing.T) func(*scenarios.Scenario) sim.Result {
	return func(sc *scenarios.Scenario) sim.Result {
		return sim.Run(t.Context(), t, sc, reference.New(), sim.Options{})
	}
}

func TestExplorationFindsAPlantedDefect(t *testing.T) {
	run := onReference(t)
	generator := explore.Scenarios(explore.Options{Cloud: scenarios.ClusterAPI, Drive: explore.ByCalls})
	for seed := range 200 {
		sc := generator.Example(seed)
		sc.Autoscaler.Defects = []string{"clusterapi-delete-twice"}
		if run(sc).Status != sim.Failed {
			continue
		}
		finding, err := shrink.Scenario(sc, run, shrink.Options{})
		require.NoError(t, err)
		assert.LessOrEqual(t, len(finding.Scenario.Timeline), 2)

		saved := fixture.Scenario(t, fixture.Text(t, finding.Scenario))
		replayed := run(saved)
		assert.Equal(t, finding.Result.TraceHash, replayed.TraceHash)
		assert.Equal(t, finding.Result.Violations, replayed.Violations)
		saved.Autoscaler.Defects = nil
		assert.Empty(t, run(saved).Violations, "it fails without the defect too")
		return
	}
	t.Fatal("200 runs did not find the defect")
}

const cluttered = `
name: cluttered
cloud: aws
seed: 77
duration: 9h
groups:
  - {name: a, size: 7, min: 2, max: 30, zone: c, bootTime: 5m}
  - {name: b, size: 4}
workloads:
  - {name: web, replicas: 9, cpu: 2, group: b}
  - {name: logs, daemonSet: true}
autoscaler: {args: [--scan-interval=1m, --scale-down-enabled=false]}
timeline:
  - {at: 17m3s, scaleWorkload: {name: web, replicas: 20}}
  - {at: 41m7s, before: cloud.write, nth: 2, reclaim: {group: a, node: random, count: 3}}
  - {at: 2h, restart: {}}
  - {at: 3h, stockout: {group: b, for: 1h}}
assert:
  - finally: groups.b.ready == 4
`

// pretend stands for an autoscaler that leaks 10 minutes after a group of 3 or more loses a server,
// and that without a restart breaks another invariant first.
func pretend(sc *scenarios.Scenario) sim.Result {
	r := sim.Result{Status: sim.Failed}
	if !slices.ContainsFunc(sc.Timeline, func(s scenarios.Step) bool { return s.Restart != nil }) {
		r.Violations = append(r.Violations, sim.Violation{Invariant: "no-thrash"})
	}
	for _, step := range sc.Timeline {
		at := step.At.Seconds() + 600
		if (step.Reclaim != nil || step.DeleteServer != nil) && sc.Groups[0].Size >= 3 && at < sc.Duration.Seconds() {
			r.Violations = append(r.Violations, sim.Violation{Invariant: "no-leak", AtSeconds: at, Message: "a server leaked"})
		}
	}
	return r
}

func TestShrinkKeepsOnlyWhatTheSameInvariantNeeds(t *testing.T) {
	sc := fixture.Scenario(t, cluttered)
	before := fixture.Text(t, sc)
	finding, err := shrink.Scenario(sc, pretend, shrink.Options{})
	require.NoError(t, err)
	assert.Equal(t, `name: cluttered
description: 'Violates no-leak at 11m: a server leaked.'
cloud: aws
duration: 15m
groups:
  - {name: a, size: 3}
timeline:
  - at: 1m
    deleteServer: {node: oldest, group: a}
goals: off
`, fixture.Text(t, finding.Scenario))
	assert.Equal(t, before, fixture.Text(t, sc), "the original was changed")
}

func TestShrinkCanKeepTheCluster(t *testing.T) {
	sc := fixture.Scenario(t, cluttered)
	finding, err := shrink.Scenario(sc, pretend, shrink.Options{KeepCluster: true})
	require.NoError(t, err)
	assert.Len(t, finding.Scenario.Timeline, 1)
	assert.Equal(t, sc.Groups, finding.Scenario.Groups)
	assert.Equal(t, sc.Workloads, finding.Scenario.Workloads)
	assert.Equal(t, sc.Autoscaler, finding.Scenario.Autoscaler)
}

func TestShrinkTrimsAProgramAlongside(t *testing.T) {
	sc := fixture.Scenario(t, cluttered+`alongside:
  - {kind: descheduler}
  - {kind: cluster-autoscaler, replicas: 2, env: {A: b}, args: ["--nodes=2:30:a", "--nodes=0:9:b", --v=4]}`)
	finding, err := shrink.Scenario(sc, func(sc *scenarios.Scenario) sim.Result {
		needed := func(a scenarios.Autoscaler) bool { return slices.Contains(a.Args, "--nodes=2:30:a") }
		if !slices.ContainsFunc(sc.Alongside, needed) {
			return sim.Result{Status: sim.Passed}
		}
		return pretend(sc)
	}, shrink.Options{})
	require.NoError(t, err)
	assert.Equal(t,
		[]scenarios.Autoscaler{{Kind: scenarios.KindClusterAutoscaler, Loop: true, Args: []string{"--nodes=2:30:a"}}},
		finding.Scenario.Alongside)
}

func TestShrinkRemovesStepsThatCanOnlyGoTogether(t *testing.T) {
	finding, err := shrink.Scenario(fixture.Scenario(t, cluttered), func(sc *scenarios.Scenario) sim.Result {
		verbs := map[string]bool{}
		for _, step := range sc.Timeline {
			verbs[step.Verb()] = true
		}
		if !verbs["restart"] || verbs["scaleWorkload"] != verbs["stockout"] {
			return sim.Result{Status: sim.Passed}
		}
		return sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-leak", AtSeconds: 9 * 3600}}}
	}, shrink.Options{KeepCluster: true})
	require.NoError(t, err)
	assert.Len(t, finding.Scenario.Timeline, 1)
}

func TestShrinkKeepsToItsBudget(t *testing.T) {
	for _, budget := range []int{1, 2, 10} {
		runs := 0
		finding, err := shrink.Scenario(fixture.Scenario(t, cluttered), func(sc *scenarios.Scenario) sim.Result {
			runs++
			return pretend(sc)
		}, shrink.Options{Runs: budget})
		require.NoError(t, err)
		assert.LessOrEqual(t, runs, budget)
		assert.Equal(t, runs, finding.Runs)
		assert.Equal(t, pretend(finding.Scenario), finding.Result)
	}
}

func TestAnErrorReproducesNothing(t *testing.T) {
	finding, err := shrink.Scenario(fixture.Scenario(t, cluttered), func(sc *scenarios.Scenario) sim.Result {
		r := pretend(sc)
		if len(sc.Groups) < 2 {
			r.Status = sim.Error
		}
		return r
	}, shrink.Options{})
	require.NoError(t, err)
	assert.Len(t, finding.Scenario.Groups, 2)
}

func TestShrinkEarnsNoNewWarning(t *testing.T) {
	const text = `
cloud: aws
duration: 1h
groups: [{name: a, size: 2, cpu: 16}]
workloads:
  - {name: web, replicas: 2, cpu: 12, group: a}
timeline:
  - {at: 5m, resize: {group: a, size: 40}}
`
	needsLargePods := func(sc *scenarios.Scenario) sim.Result {
		if len(sc.Timeline) == 0 || sc.Timeline[0].Resize == nil || len(sc.Workloads) == 0 ||
			sc.Workloads[0].CPU != fixture.Scenario(t, text).Workloads[0].CPU {
			return sim.Result{Status: sim.Passed}
		}
		return sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-leak", AtSeconds: 600}}}
	}
	finding, err := shrink.Scenario(fixture.Scenario(t, text), needsLargePods, shrink.Options{Autoscaler: escalator.New()})
	require.NoError(t, err)
	small := finding.Scenario
	assert.Equal(
		t,
		fixture.Scenario(t, text).Groups[0].CPU,
		small.Groups[0].CPU,
		"the loader warns of pods that fit no group",
	)
	assert.Equal(t, "a", small.Workloads[0].Group, "Escalator warns of pods that it does not count")
	assert.Equal(t, 1, small.Groups[0].Size, "the warning about the resize was there before")
}

func TestShrinkRefusesWhatDoesNotFail(t *testing.T) {
	passes := func(*scenarios.Scenario) sim.Result { return sim.Result{Status: sim.Passed} }
	_, err := shrink.Scenario(fixture.Scenario(t, cluttered), passes, shrink.Options{})
	require.ErrorIs(t, err, shrink.ErrNoViolation)

	_, err = shrink.Scenario(fixture.Scenario(t, cluttered), pretend, shrink.Options{Invariant: "no-crash"})
	require.EqualError(t, err, "the scenario does not violate no-crash, but no-leak")
}

func TestShrinkOfAnAssertionKeepsItsClusterAndDuration(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 20m
groups: [{name: g, size: 3, min: 3}]
timeline:
  - {at: 1m, restart: {}}
  - {at: 5m, deleteServer: {node: g-1}}
assert:
  - finally: groups.g.target == 3
  - always: groups.g.ready == 3
`)
	finding, err := shrink.Scenario(sc, onReference(t), shrink.Options{})
	require.NoError(t, err)
	require.Len(t, finding.Scenario.Assert, 1)
	assert.Equal(t, "groups.g.ready == 3", finding.Scenario.Assert[0].Always)
	assert.Len(t, finding.Scenario.Timeline, 1)
	assert.Equal(t, sc.Groups, finding.Scenario.Groups)
	assert.Equal(t, sc.Duration, finding.Scenario.Duration)
}

func TestObjectsThatPlayNoPartAreRemoved(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1h
groups: [{name: a, size: 1}, {name: b, size: 1}]
objects:
  - {kind: ConfigMap, metadata: {name: unused}}
  - {kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}
  - {kind: Deployment, metadata: {name: web}, spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c}]}}}}
  - kind: StatefulSet
    metadata: {name: db, annotations: {simrun/start-on: b=1}}
    spec:
      replicas: 8
      template: {spec: {containers: [{name: c}], hostNetwork: true, tolerations: [{operator: Exists}]}}
autoscaler: {env: {A: b}, livenessProbe: {}}
timeline: [{at: 5m, scaleWorkload: {name: web, replicas: 3}}]`)
	needsTheHostsNetwork := func(sc *scenarios.Scenario) sim.Result {
		for _, w := range manifest.Resolve(sc, nodeshape.Naming{}).Workloads {
			if w.Template.Spec.HostNetwork && w.Replicas > 1 {
				return sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-leak", AtSeconds: 600}}}
			}
		}
		return sim.Result{Status: sim.Passed}
	}
	finding, err := shrink.Scenario(sc, needsTheHostsNetwork, shrink.Options{})
	require.NoError(t, err)
	small := finding.Scenario
	require.Len(t, small.Objects, 1)
	assert.JSONEq(
		t,
		`{"spec": {"replicas": 2, "template": {"spec": {"containers": [{"name": "c"}], "hostNetwork": true}}}}`,
		string(small.Objects[0].Body),
	)
	assert.Len(t, small.Groups, 1)
	assert.Equal(t, scenarios.Autoscaler{Kind: scenarios.KindReference, Loop: true}, small.Autoscaler)
}

func TestEveryGeneratedVerbCanBeSimplified(t *testing.T) {
	fixture.Slow(t)
	tried := map[string]bool{}
	for seed := range 200 {
		sc := explore.Scenarios(explore.Options{Cloud: scenarios.AWS}).Example(seed)
		for _, step := range sc.Timeline {
			if tried[step.Verb()] {
				continue
			}
			tried[step.Verb()] = true
			one := *sc
			one.Timeline = slices.DeleteFunc(slices.Clone(sc.Timeline), func(s scenarios.Step) bool {
				return s.Verb() != step.Verb() && s.CreateGroup == nil && s.Apply == nil
			})
			needsTheVerb := func(sc *scenarios.Scenario) sim.Result {
				if !slices.ContainsFunc(sc.Timeline, func(s scenarios.Step) bool { return s.Verb() == step.Verb() }) {
					return sim.Result{Status: sim.Passed}
				}
				return sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-leak"}}}
			}
			_, err := shrink.Scenario(&one, needsTheVerb, shrink.Options{KeepCluster: true})
			assert.NoError(t, err, step.Verb())
		}
	}
	assert.True(t, tried["curve"])
}

// crowded stands for a cluster with room for 100 pods, and a scenario that asserts what holds tells.
func crowded(holds func(replicas int) bool) func(*scenarios.Scenario) sim.Result {
	return func(sc *scenarios.Scenario) sim.Result {
		replicas := sc.Workloads[0].Replicas
		for _, step := range sc.Timeline {
			replicas = step.ScaleWorkload.Replicas
		}
		if holds(replicas) {
			return sim.Result{Status: sim.Passed}
		}
		failure := sim.Violation{Invariant: "assert", Line: sc.Assert[0].Line}
		return sim.Result{Status: sim.Failed, Violations: []sim.Violation{failure}}
	}
}

func TestAFailedAssertionKeepsTheFewestReplicasThatFailIt(t *testing.T) {
	const cluster = `
cloud: aws
duration: 1h
groups: [{name: a, size: 1}]
assert: [finally: workloads.web.pending == 0]
`
	fits := crowded(func(replicas int) bool { return replicas <= 100 })
	shrunk := func(text string, run func(*scenarios.Scenario) sim.Result, opts shrink.Options) *scenarios.Scenario {
		opts.Runs = 60
		finding, err := shrink.Scenario(fixture.Scenario(t, cluster+text), run, opts)
		require.NoError(t, err)
		return finding.Scenario
	}
	const many = "workloads: [{name: web, replicas: 176}]"
	assert.Equal(t, 101, shrunk(many, fits, shrink.Options{}).Workloads[0].Replicas)
	assert.Equal(t, 176, shrunk(many, fits, shrink.Options{KeepCluster: true}).Workloads[0].Replicas)
	never := crowded(func(int) bool { return false })
	assert.Equal(t, 176, shrunk(many, never, shrink.Options{}).Workloads[0].Replicas, "it may count on its pods")

	const later = "workloads: [{name: web, replicas: 1}]\ntimeline: [{at: 1m, scaleWorkload: {name: web, replicas: 176}}]"
	assert.Equal(t, 101, shrunk(later, fits, shrink.Options{}).Timeline[0].ScaleWorkload.Replicas)
}
