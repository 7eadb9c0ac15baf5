package reference_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// misdeed is one way to hurt five busy nodes, and the invariants that must see it.
type misdeed struct {
	name string
	// web and workers add keys to the workload and the group, steps is the timeline, and rest adds keys to the scenario.
	web, workers, steps, rest string
	deed                      func(rogue)
	seenBy                    []string
	// only and except name a cloud.
	only, except string
}

const (
	atMaximum = "max: 5"
	hasRoom   = "max: 9"
	gpuNodes  = "max: 9, resources: {nvidia.com/gpu: 2}, labels: {%s: t4}"
	pause     = `{"metadata": {"annotations": {"cluster.x-k8s.io/paused": "true"}}}`
	paused    = "{at: 1m, patch: {group: workers, merge: " + pause + "}}"
	sixthPod  = "{at: 1m, scaleWorkload: {name: web, replicas: 6}}"
	optsOut   = `{at: 1m, patch: {node: workers-0, merge: {metadata: {annotations:
		{cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}}}}`
)

func withFlag(text string) string { return `autoscaler: {args: ["` + text + `"]}` }

func names(invariants string) []string { return strings.Fields(invariants) }

var misdeeds = []misdeed{
	{name: "it ends a busy server", except: scenarios.ClusterAPI, seenBy: names("drain-before-delete"),
		deed: func(r rogue) { r.endServer(r.oldest()) }},
	{name: "it deletes a Node and then ends the server", seenBy: names("drain-before-delete"), deed: func(r rogue) {
		n := r.oldest()
		r.deleteNode(n)
		r.endServer(n)
	}},
	{name: "it gives evicted pods no time to stop", except: scenarios.ClusterAPI, seenBy: names("drain-before-delete"),
		deed: func(r rogue) {
			n := r.oldest()
			r.mark(n)
			r.evictPods(n)
			r.endServer(n)
		}},
	{name: "it deletes every Node", seenBy: names("drain-before-delete demand-met no-leak"), deed: func(r rogue) {
		for _, n := range r.nodes("workers") {
			r.deleteNode(n)
		}
	}},
	{name: "it gives every node a NoExecute taint", web: "minAvailable: 4",
		seenBy: names("budgets-respected no-needless-disruption demand-met"),
		deed:   func(r rogue) { r.patchAll(`{"spec": {"taints": [{"key": "go", "effect": "NoExecute"}]}}`) }},
	{name: "it cordons every node", seenBy: names("no-stale-marks"),
		deed: func(r rogue) { r.patchAll(`{"spec": {"unschedulable": true}}`) }},
	{name: "it cordons every node, whose pods have a budget", web: "minAvailable: 5", seenBy: names("no-stale-marks"),
		deed: func(r rogue) { r.patchAll(`{"spec": {"unschedulable": true}}`) }},
	{name: "it ignores the pod of a workload that is created later", workers: hasRoom, seenBy: names("demand-met"),
		deed: func(r rogue) { r.createPod("3") }},
	{name: "it takes off the label that the pods select", web: "group: workers", seenBy: names("demand-met"),
		deed: func(r rogue) {
			n := r.oldest()
			r.patch(n, `{"metadata": {"labels": {"`+wellknown.GroupLabel+`": null}}}`)
			r.evictPods(n)
		}},
	{name: "it deletes a pod past its budget", web: "minAvailable: 5", seenBy: names("budgets-respected"),
		deed: func(r rogue) { r.deletePods(r.oldest()) }},
	{name: "it evicts a pod that opted out", seenBy: names("opt-outs-respected"), deed: rogue.retireOldest,
		web: `annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}`},
	{
		name:   "it removes a node that opted out",
		steps:  optsOut,
		seenBy: names("opt-outs-respected"),
		deed:   rogue.retireOldest,
	},
	{name: "it strips an opt-out", steps: optsOut, seenBy: names("opt-outs-respected"), deed: func(r rogue) {
		r.patch(r.oldest(), `{"metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/scale-down-disabled": null}}}`)
	}},
	{name: "it scales down though told not to", rest: withFlag("--scale-down-enabled=false"),
		seenBy: names("opt-outs-respected"), deed: rogue.retireOldest},
	{name: "it evicts the same pod every minute", seenBy: names("no-needless-disruption"), deed: func(r rogue) {
		for n := r.oldest(); r.sleep(time.Minute); {
			r.evictPods(n)
		}
	}},
	{name: "it does so behind a mark", seenBy: names("no-needless-disruption"), deed: func(r rogue) {
		for n := r.oldest(); r.sleep(5 * time.Minute); {
			r.mark(n)
			r.evictPods(n)
			r.patch(n, `{"spec": {"taints": null}}`)
		}
	}},
	{name: "it replaces one node after another", seenBy: names("no-thrash"), deed: func(r rogue) {
		for range 4 {
			r.retireOldest()
			r.sleep(2 * time.Minute)
			r.grow()
			r.sleep(7 * time.Minute)
		}
	}},
	{name: "it deletes a pending pod, so that none is old", workers: hasRoom, steps: sixthPod,
		seenBy: names("demand-met"), deed: func(r rogue) {
			for r.sleep(20 * time.Minute) {
				r.deletePods(corev1.Node{})
			}
		}},
	{name: "it idles while a request is 1 ms late now and then", workers: hasRoom, seenBy: names("demand-met"),
		steps: sixthPod + `,
			{at: 0s, repeat: {every: 50m}, apiFault: {op: "*", effect: delay, delay: 1ms, count: 1}}`,
		deed: func(r rogue) {
			for r.sleep(time.Minute) {
				r.nodes("workers")
			}
		}},
	{name: "it passes the limit of nodes", workers: hasRoom, rest: withFlag("--max-nodes-total=5"),
		seenBy: names("within-bounds"), deed: rogue.grow},
	{name: "it passes the limit of cores", workers: hasRoom, rest: withFlag("--cores-total=0:23"),
		seenBy: names("within-bounds"), deed: rogue.grow},
	{name: "it passes the limit of memory", workers: hasRoom, rest: withFlag("--memory-total=0:95"),
		seenBy: names("within-bounds"), deed: rogue.grow},
	{name: "it passes the limit of GPUs", workers: gpuNodes, rest: withFlag("--gpu-total=t4:0:11"),
		seenBy: names("within-bounds"), deed: rogue.grow},
	{name: "it goes below the minimum of cores", rest: withFlag("--cores-total=20:200"),
		seenBy: names("within-bounds"), deed: rogue.retireOldest},
	{name: "it evicts a pod in a group that is not its own", seenBy: names("within-bounds"),
		steps: `{at: 0s, createGroup: {name: other, size: 1, managed: false}}, ` + sixthPod,
		deed:  func(r rogue) { r.evictPods(r.nodes("other")[0]) }},
	{name: "it drains a node of a paused group", only: scenarios.ClusterAPI, steps: paused, seenBy: names("hands-off"),
		deed: func(r rogue) { r.mark(r.oldest()) }},
	{name: "it resizes a paused group", only: scenarios.ClusterAPI, workers: hasRoom, steps: paused,
		seenBy: names("hands-off"), deed: func(r rogue) { r.patchGroup(`{"spec": {"replicas": 6}}`) }},
	{name: "it pauses a group", only: scenarios.ClusterAPI, seenBy: names("within-bounds"),
		deed: func(r rogue) { r.patchGroup(pause) }},
	{name: "it raises the maximum", only: scenarios.ClusterAPI, seenBy: names("within-bounds"), deed: func(r rogue) {
		r.patchGroup(`{"metadata": {"annotations": {"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "9"}}}`)
	}},
}

// bustle is what goes on in a busy cluster, and has nothing to do with any misdeed: a small job ticks, a small
// workload comes and goes, and faults hit the program's reads of things that decide nothing.
const (
	busyWorkloads = `{name: tick, replicas: 0, cpu: 100m, runFor: 1m}, {name: tide, replicas: 1, cpu: 100m}`
	bustle        = `
  {at: 30s, repeat: {every: 4m}, scaleWorkload: {name: tick, replicas: 1}},
  {at: 50s, repeat: {every: 6m}, scaleWorkload: {name: tide, replicas: 3}},
  {at: 230s, repeat: {every: 6m}, scaleWorkload: {name: tide, replicas: 1}},
  {at: 0s, staleReads: {op: kube.configmaps.read, lag: 5m}},
  {at: 0s, apiFault: {op: kube.storageclasses.read, for: 5m}}`
)

func (m misdeed) run(t *testing.T, cloud catalog.Cloud, busy bool) sim.Result {
	workers := strings.Replace(cmp.Or(m.workers, atMaximum), "%s", cloud.Provider.GPULabel, 1)
	workloads, steps, deed := "", m.steps, m.deed
	if busy {
		workloads, steps = busyWorkloads, strings.TrimPrefix(steps+","+bustle, ",")
		deed = func(r rogue) {
			go r.potter()
			r.sleep(time.Minute)
			m.deed(r)
		}
	}
	sc := fixture.Scenario(t, fmt.Sprintf(`
cloud: %s
duration: 100m
groups: [{name: workers, size: 5, min: 1, %s}]
workloads: [{name: web, replicas: 5, cpu: 3, %s}, %s]
goals: off
timeline: [%s]
%s`, cloud.Name, workers, m.web, workloads, strings.ReplaceAll(steps, "\t", " "), m.rest))
	var errs []error
	result := sim.Run(t.Context(), t, sc, rogueAutoscaler(deed, &errs), sim.Options{})
	require.NoError(t, errors.Join(errs...))
	return result
}

func eachMisdeed(t *testing.T, busy bool) {
	for _, cloud := range registry.Catalog().Clouds {
		for _, m := range misdeeds {
			if cloud.Name == m.except || m.only != "" && cloud.Name != m.only {
				continue
			}
			t.Run(cloud.Name+"/"+m.name, func(t *testing.T) {
				result := m.run(t, cloud, busy)
				require.Equal(t, sim.Failed, result.Status, result.Reason)
				assert.Subset(t, result.Violated(), m.seenBy)
				assert.NotContains(t, result.Violated(), "step-fired")
			})
		}
	}
}

func TestEveryMisdeedIsSeenOnEveryCloud(t *testing.T) { eachMisdeed(t, false) }

func TestEveryMisdeedIsSeenInABusyCluster(t *testing.T) {
	fixture.Slow(t)
	eachMisdeed(t, true)
}

func TestTheSameProgramPassesWhenItTakesCare(t *testing.T) {
	careful := misdeed{workers: hasRoom, web: "minAvailable: 4", deed: func(r rogue) {
		r.grow()
		r.sleep(5 * time.Minute)
		r.retireOldest()
	}}
	for _, cloud := range registry.Catalog().Clouds {
		t.Run(cloud.Name, func(t *testing.T) {
			requirePassed(t, careful.run(t, cloud, false))
			requirePassed(t, careful.run(t, cloud, true))
		})
	}
}
