package sim_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/sim"
)

// unscaled runs a cluster for half an hour with no autoscaler, and requires its assertions to hold.
func unscaled(t *testing.T, text string) *sim.Figures {
	t.Helper()
	sc := fixture.Scenario(t, "cloud: aws\nduration: 30m\nautoscaler: {kind: none}\ngoals: off\n"+text)
	r := sim.Run(t.Context(), t, sc, sim.None(), sim.Options{})
	require.Equal(t, sim.Passed, r.Status, "%s %v", r.Reason, r.Violations)
	return r.Figures
}

// owner is a one-line manifest whose pods have the label app=NAME and ask for one core.
func owner(kind, name, spec, pod string) string {
	return strings.NewReplacer("KIND", kind, "NAME", name, "SPEC", spec, "POD", pod).Replace(`
  - {kind: KIND, metadata: {name: NAME}, spec: {template: {metadata: {labels: {app: NAME}},
      spec: {containers: [{name: c, resources: {requests: {cpu: 1}}}], POD}}, SPEC}}`)
}

const claimEach = "volumeClaimTemplates: [{metadata: {name: data}}]"

func TestABudgetAndSlowStartsPaceADrain(t *testing.T) {
	unscaled(t, `
groups: [{name: a, size: 2}]
workloads: [{name: web, replicas: 6, cpu: 100m, maxUnavailable: 1, startTime: 1m}]
timeline: [{at: 1m, drain: {node: a-0, for: 10m}}]
assert:
  - always: workloads.web.ready >= 5
  - {always: workloads.web.evicted < 3, until: 2m59s}
  - {always: 'nodes["a-0"].cordoned', from: 1m, until: 10m59s}
  - finally: workloads.web.evicted == 3 && !nodes["a-0"].cordoned`)
}

func TestAPodThatIsGivenTooLittleGraceCountsAsKilled(t *testing.T) {
	for grace, killed := range map[string]int{"10m": 0, "10s": 1} {
		figures := unscaled(t, `
groups: [{name: a, size: 2}]
workloads: [{name: web, replicas: 1, stopTime: 5m, gracePeriod: `+grace+`}]
timeline: [{at: 1m, drain: {node: a-0}}]`)
		require.Equal(t, killed, figures.Workloads["web"].Killed, grace)
	}
}

func TestAStatefulSetsPodIsReplacedOnlyOnceItHasGone(t *testing.T) {
	figures := unscaled(t, `
groups: [{name: a, size: 2}]
objects:`+owner("StatefulSet", "db", "replicas: 1", "")+`
timeline: [{at: 1m, stopNode: {node: a-0, for: 20m}}]
assert:
  - {always: workloads.db.running == 1 && workloads.db.updated == 0, from: 8m, until: 20m}
  - finally: workloads.db.ready == 1`)
	require.Greater(t, figures.PodWait.LongestSeconds, 14*60.0)
}

func TestAnOrderedSetTakesOneStepAtATime(t *testing.T) {
	for policy, running := range map[string]string{"OrderedReady": "2", "Parallel": "3"} {
		unscaled(t, `
groups: [{name: a, size: 1}]
objects:`+owner("StatefulSet", "db", "replicas: 1, podManagementPolicy: "+policy, "")+`
timeline: [{at: 1m, scaleWorkload: {name: db, replicas: 3}}, {at: 5m, scaleWorkload: {name: db, replicas: 1}}]
assert:
  - {always: workloads.db.running == `+running+`, from: 1m1s, until: 1m9s}
  - {eventually: workloads.db.ready == 3}
  - {always: workloads.db.ready == 4 - `+running+`, from: 5m1s, until: 5m4s}
  - finally: workloads.db.running == 1`)
	}
}

func TestAVolumeKeepsItsPodInItsZone(t *testing.T) {
	unscaled(t, `
groups: [{name: a, size: 1, zone: a}, {name: b, size: 1, zone: b}]
objects:`+owner("StatefulSet", "db", "replicas: 1, "+claimEach, "")+`
timeline: [{at: 1m, drain: {node: a-0}}, {at: 10m, resize: {group: a, size: 2}}]
assert:
  - {always: workloads.db.pending == 1, from: 2m, until: 12m}
  - finally: workloads.db.ready == 1`)
}

func TestANodeTakesOnlySoManyVolumes(t *testing.T) {
	unscaled(t, `
groups: [{name: a, size: 1, attachLimit: 2}]
objects:`+owner("StatefulSet", "db", "replicas: 3, "+claimEach, "")+`
assert: [{always: workloads.db.pending == 1}]`)
}

func TestADiskMovesOnlyOnceItsLastPodHasGone(t *testing.T) {
	unscaled(t, `
groups: [{name: a, size: 2}]
objects:
  - {kind: PersistentVolumeClaim, metadata: {name: c}, spec: {accessModes: [ReadWriteOnce]}}`+
		owner("Deployment", "web", "", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]")+`
timeline: [{at: 1m, drain: {node: a-0}}]
assert:
  - {always: workloads.web.running == 1 && workloads.web.pending == 0, from: 1m1s, until: 1m4s}
  - finally: workloads.web.ready == 1`)
}

func TestAPodWaitsForTheOneThatItMustBeNear(t *testing.T) {
	const near = `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
        {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}}]}}`
	unscaled(t, `
groups: [{name: a, size: 1, zone: a}, {name: b, size: 1, zone: b}]
workloads: [{name: db, replicas: 0, zone: b}]
objects:`+owner("Deployment", "web", "replicas: 5", near)+`
timeline: [{at: 1m, scaleWorkload: {name: db, replicas: 1}}]
assert:
  - {always: workloads.web.running == 0, until: 59s}
  - finally: workloads.web.running == 3`)
}

func TestPreferencesPickAmongTheNodesThatFit(t *testing.T) {
	for rule, evicted := range map[string]string{
		`affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
        {weight: 1, preference: {matchExpressions: [{key: simrun/group, operator: In, values: [small]}]}}]}}`: "2",
		`affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
        {weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}}]}}`: "1",
		`topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone,
        whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}]`: "1",
		// Pods are spread by default, unless they have any rule of their own.
		"": "1",
		`topologySpreadConstraints: [{maxSkew: 9, topologyKey: topology.kubernetes.io/zone,
        whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]`: "0",
	} {
		unscaled(t, `
groups: [{name: large, size: 1, cpu: 64}, {name: small, size: 1, zone: b}]
objects:`+owner("Deployment", "web", "replicas: 2", rule)+`
timeline: [{at: 1m, drain: {node: small-0}}]
assert: [{finally: workloads.web.evicted == `+evicted+`}]`)
	}
}

func TestPreemptionClearsAnAntiAffinityUnlessItIsForbidden(t *testing.T) {
	const apart = `priority: 5, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
        {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: low}}}]}}, preemptionPolicy: `
	for policy, killed := range map[string]int{"PreemptLowerPriority": 1, "Never": 0} {
		figures := unscaled(t, `
groups: [{name: a, size: 1}]
workloads: [{name: low, replicas: 1}]
objects:`+owner("Deployment", "web", "replicas: 0", apart+policy)+`
timeline: [{at: 1m, scaleWorkload: {name: web, replicas: 1}}]
assert: [{finally: workloads.web.running + workloads.low.running == 1}]`)
		require.Equal(t, killed, figures.Workloads["low"].Killed, policy)
	}
}

func TestAJobRunsToItsCompletionsAndABarePodIsNotReplaced(t *testing.T) {
	job := strings.Replace(
		owner("Job", "etl", "parallelism: 2, completions: 5", ""),
		"etl}",
		"etl, annotations: {simrun/run-for: 5m}}",
		1,
	)
	unscaled(t, `
groups: [{name: a, size: 2}, {name: b, size: 1, labels: {for: debug}}]
objects:
  - {kind: Pod, metadata: {name: debug}, spec: {nodeSelector: {for: debug}, containers: [{name: c}]}}`+job+`
timeline: [{at: 20m, drain: {node: b-0}}]
assert:
  - {always: workloads.etl.running == 2, from: 6m, until: 9m}
  - {always: workloads.etl.running == 1, from: 11m, until: 14m}
  - {always: workloads.debug.running == 1, until: 19m}
  - finally: workloads.etl.running + workloads.debug.running + workloads.debug.pending == 0`)
}

func TestTwoBudgetsForbidEveryEviction(t *testing.T) {
	unscaled(t, `
groups: [{name: a, size: 2}]
workloads: [{name: web, replicas: 2, maxUnavailable: 2}]
objects: [{kind: PodDisruptionBudget, metadata: {name: all}, spec: {minAvailable: 0, selector: {}}}]
timeline: [{at: 1m, drain: {node: a-0}}]
assert: [{always: workloads.web.evicted == 0}]`)
}

func TestNewNodesTakeTheirTime(t *testing.T) {
	unscaled(t, `
groups:
  - {name: tainted, size: 0, startupTaints: [{key: k, effect: NoSchedule, for: 3m}]}
  - {name: gpu, size: 0, resources: {nvidia.com/gpu: 1}, resourcesAfter: 5m}
  - {name: sick, size: 0}
workloads:
  - {name: web, replicas: 1, group: tainted}
  - {name: train, replicas: 1, resources: {nvidia.com/gpu: 1}}
timeline:
  - {at: 0s, neverReady: {group: sick}}
  - {at: 0s, resize: {group: tainted, size: 1}}
  - {at: 0s, resize: {group: gpu, size: 1}}
  - {at: 0s, resize: {group: sick, size: 1}}
assert:
  - {always: groups.tainted.ready + groups.gpu.ready == 2 && groups.sick.ready + groups.sick.unregistered == 0, from: 2m5s}
  - always: (workloads.web.running == 1) == (now >= duration("5m5s"))
  - always: (workloads.train.running == 1) == (now >= duration("7m5s"))`)
}

func TestATerminationHandlerMovesPodsBeforeTheReclaim(t *testing.T) {
	const managedSpot = `spot: true, cloudTags: {"eks:cluster-name": c, "eks:nodegroup-name": a}`
	for setting, killed := range map[string]int{"terminationHandler: false": 1, "terminationHandler: true": 0, managedSpot: 0} {
		figures := unscaled(t, `
groups: [{name: a, size: 2, `+setting+`}]
workloads: [{name: web, replicas: 1}]
timeline: [{at: 1m, reclaim: {node: a-0}}]`)
		require.Equal(t, killed, figures.Workloads["web"].Killed, setting)
	}
}

func TestAStockoutOfOneTypeOrCapacityLeavesTheOthers(t *testing.T) {
	unscaled(t, `
groups:
  - {name: mixed, size: 0, price: 1, mixedInstances: [{instanceType: small}, {instanceType: large, weight: 2}]}
  - {name: spot, size: 0, spot: true}
timeline:
  - {at: 0s, stockout: {instanceType: small}}
  - {at: 0s, stockout: {capacityType: spot}}
  - {at: 0s, resize: {group: mixed, size: 3}}
  - {at: 0s, resize: {group: spot, size: 1}}
assert: [{finally: groups.mixed.servers == 2 && groups.mixed.cost == 2.0 * groups.mixed.nodeHours && groups.spot.servers == 0}]`)
}
