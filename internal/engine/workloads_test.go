package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/aws"
)

const (
	roomy = "start: Monday\ngroups: [{name: g, size: 2, cpu: 64}]\n"
	pod   = "template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, resources: {requests: {cpu: 1}}}]}}"
)

// moving is a cluster, and a diary of one of its workload a's counts.
type moving struct {
	*faketest.Bench
	diary []string
}

func play(t *testing.T, text string, length time.Duration, count func(*world.Workload) int) *moving {
	t.Helper()
	on := cloud.Of(aws.Cloud())
	sc, err := scenariofile.LoadCluster(on.Cloud, roomy+strings.ReplaceAll(text, "POD", pod))
	require.NoError(t, err)
	m, last := &moving{Bench: faketest.New(sc, on)}, 0
	for ; m.Now() < length; m.Wait(time.Second) {
		if wl := m.World.Workload("a"); wl != nil && count(wl) != last {
			last = count(wl)
			m.diary = append(m.diary, fmt.Sprint(last, "@", m.Now()))
		}
	}
	require.NoError(t, m.Err())
	return m
}

func (m *moving) String() string { return strings.Join(m.diary, " ") }

func (m *moving) client() *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(&rest.Config{Host: "http://" + wellknown.KubernetesHost, Transport: m, QPS: -1})
}

func replicas(wl *world.Workload) int { return wl.Replicas }
func active(wl *world.Workload) int   { return wl.Active }
func serving(wl *world.Workload) int  { return wl.Serving }

func TestAHorizontalPodAutoscalerFollowsTheLoad(t *testing.T) {
	const text = `
workloads: [{name: a, replicas: 2, startTime: 0s}]
objects: [{kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {scaleTargetRef: {kind: Deployment, name: a},
  maxReplicas: 20, targetCPUUtilizationPercentage: 50, %s}}]
timeline: [{at: 50s, curve: {name: a, cpu: %s}}]`
	const slow = "policies: [{type: Pods, value: 3, periodSeconds: 120}]"
	for _, c := range []struct{ name, spec, load, want string }{
		{"it doubles at most, and comes down after five minutes", "", "{0s: 6, 3m: 1}",
			"2@0s 4@1m15s 8@1m30s 12@1m45s 2@9m0s"},
		{"a tenth is tolerated", "", "{0s: 1100m, 3m: 1200m}", "2@0s 3@4m15s"},
		{"its bounds need no load", "minReplicas: 3", "{9m: 100}", "3@0s"},
		{"any behavior allows four more", "behavior: {}", "{0s: 3}", "2@0s 6@1m15s"},
		{"policies limit both ways", "behavior: {scaleUp: {" + slow + "}, scaleDown: {stabilizationWindowSeconds: 0, " + slow + "}}",
			"{0s: 4, 5m: 500m}", "2@0s 5@1m15s 8@3m15s 5@6m15s 2@8m15s"},
		{"a direction is disabled", "behavior: {scaleDown: {selectPolicy: Disabled}}", "{0s: 0}", "2@0s"},
		{"a short peak is waited out", "behavior: {scaleUp: {stabilizationWindowSeconds: 120}}", "{0s: 3, 1m: 1}", "2@0s"},
	} {
		assert.Equal(t, c.want, play(t, fmt.Sprintf(text, c.spec, c.load), 10*time.Minute, replicas).String(), c.name)
	}
}

func TestACronJobKeepsItsPolicyAndItsZone(t *testing.T) {
	const text = `objects: [{kind: CronJob, metadata: {name: a, annotations: {simrun/run-for: 15m}},
  spec: {%s, jobTemplate: {spec: {POD}}}}]`
	launched := func(wl *world.Workload) int { return 10*wl.Launched + wl.Active }
	for spec, want := range map[string]string{
		`schedule: "*/10 * * * *"`:                             "11@0s 22@10m0s 21@15m0s 32@20m0s",
		`schedule: "*/10 * * * *", concurrencyPolicy: Forbid`:  "11@0s 21@15m0s",
		`schedule: "*/10 * * * *", concurrencyPolicy: Replace`: "11@0s 21@10m0s 31@20m0s",
		`schedule: "*/10 * * * *", suspend: true`:              "",
		`schedule: "5 1 * * mon", timeZone: Europe/Berlin`:     "11@5m0s 10@20m0s",

		`schedule: "*/10 * * * *", concurrencyPolicy: Forbid, startingDeadlineSeconds: 60`: "11@0s 10@15m0s 21@20m0s",
	} {
		assert.Equal(t, want, play(t, fmt.Sprintf(text, spec), 22*time.Minute, launched).String(), spec)
	}
}

func TestFinishedPodsStayUntilTheirJobOrTheirNodeGoes(t *testing.T) {
	m := play(t, `objects: [{kind: CronJob, metadata: {name: a, annotations: {simrun/run-for: 10s}},
  spec: {schedule: "* 0 * * *", jobTemplate: {spec: {POD}}}}]`, time.Hour, active)
	pods := m.client().CoreV1().Pods("default")
	left := func() []corev1.Pod {
		list, err := pods.List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		return list.Items
	}
	require.Len(t, left(), 3, "the history limit")
	assert.Len(t, m.World.Revisions, 4)
	assert.Equal(t, corev1.PodSucceeded, left()[0].Status.Phase)
	assert.Nil(t, left()[0].DeletionTimestamp)
	require.NoError(t, pods.Delete(t.Context(), left()[0].Name, metav1.DeleteOptions{}))
	require.Len(t, left(), 2)
	m.Do(func() { m.Cluster.DeleteNode(m.World.Node(m.World.Server("g-0").NodeName)) })
	m.Wait(time.Minute)
	assert.Empty(t, left())
}

func TestAJobBacksOffAndGivesUp(t *testing.T) {
	const text = `objects: [{kind: Job, metadata: {name: a}, spec: {%s, POD}}]
timeline: [{at: 1m, repeat: {every: 1m}, drain: {node: oldest, count: 2, for: 1s}, optional: true}]`
	for spec, want := range map[string]string{
		"backoffLimit: 2":           "1@0s 0@1m0s 1@1m10s 0@2m0s 1@2m20s 0@3m0s",
		"activeDeadlineSeconds: 30": "1@0s 0@30s",
	} {
		m := play(t, fmt.Sprintf(text, spec), 5*time.Minute, active)
		assert.Equal(t, want, m.String(), spec)
		assert.Equal(t, 1, m.World.Workload("a").FailedJobs)
	}
}

func TestARolloutWaitsForMinReadySeconds(t *testing.T) {
	m := play(t, `objects: [{kind: Deployment, metadata: {name: a}, spec: {replicas: 2, minReadySeconds: 30, POD}}]
timeline: [{at: 1m, deploy: {name: a}}]`, 5*time.Minute, (*world.Workload).Updated)
	assert.Equal(t, "2@0s 1@1m0s 2@1m40s", m.String())
	sets, err := m.client().AppsV1().ReplicaSets("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, sets.Items, 1)
	assert.Equal(t, "a-r2", sets.Items[0].Name)
}

func TestApplyTreatsReplicasAsKubectlDoes(t *testing.T) {
	m := play(t, `objects: [{kind: Deployment, metadata: {name: a}, spec: {replicas: 3, POD}}]
timeline:
  - {at: 1m, apply: {objects: [{kind: Deployment, metadata: {name: a}, spec: {POD}}]}}
  - {at: 2m, scaleWorkload: {name: a, replicas: 5}}
  - {at: 3m, apply: {objects: [{kind: Deployment, metadata: {name: a}, spec: {POD}}]}}`, 4*time.Minute, replicas)
	assert.Equal(t, "3@0s 1@1m0s 5@2m0s", m.String())
	assert.Contains(t, m.World.Steps[2].Idle(), "tested nothing")
}

func TestAnAppliedWorkloadHasItsOwnRequestsAndBudget(t *testing.T) {
	m := play(t, `timeline:
  - {at: 1m, apply: {workloads: [{name: a, replicas: 2, cpu: 1, minAvailable: 2}]}}
  - {at: 2m, apply: {workloads: [{name: a, replicas: 2, cpu: 100}]}}
  - {at: 3m, drain: {node: oldest, count: 2}}`, 5*time.Minute, serving)
	assert.Equal(t, "2@1m10s", m.String())
	assert.Equal(t, 1, m.World.Pending, "the larger pod fits nowhere")
	budget, err := m.client().PolicyV1().PodDisruptionBudgets("default").Get(t.Context(), "a", metav1.GetOptions{})
	require.NoError(t, err)
	assert.EqualValues(t, 2, budget.Status.CurrentHealthy)
}

func TestADiskLeavesADeadNodeAfterSixMinutes(t *testing.T) {
	const text = `objects: [{kind: StatefulSet, metadata: {name: a}, spec: {POD,
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce]}}]}}]
timeline: [{at: 1m, %s: {node: g-0}}]`
	assert.Equal(t, "1@0s 0@1m0s 1@1m15s", play(t, fmt.Sprintf(text, "drain"), 10*time.Minute, serving).String())
	assert.Equal(t, "1@0s 0@1m0s 1@8m55s", play(t, fmt.Sprintf(text, "deleteServer"), 10*time.Minute, serving).String())
}

func TestADaemonSetsPodWaitsOrPreempts(t *testing.T) {
	const text = `workloads: [{name: big, replicas: 2, cpu: 64}]
timeline: [{at: 1m, apply: {workloads: [{name: a, daemonSet: true, priority: %d}]}}]`
	m := play(t, fmt.Sprintf(text, 0), 2*time.Minute, (*world.Workload).Wanted)
	assert.Equal(t, "2@1m0s", m.String())
	assert.Equal(t, 2, m.World.Workload("a").Pending)
	assert.Equal(t, "2@1m15s", play(t, fmt.Sprintf(text, 1), 2*time.Minute, serving).String())
}

func TestMistakesInMotionAreNamed(t *testing.T) {
	const web = "workloads: [{name: a, replicas: 1}]\n"
	for text, want := range map[string]string{
		web + "timeline: [{at: 1m, load: {name: a, cpu: 1}}]":                                   "no HorizontalPodAutoscaler follows",
		web + "timeline: [{at: 1m, curve: {name: a}}]":                                          `either "replicas" or "cpu"`,
		web + "timeline: [{at: 1m, curve: {name: a, replicas: \"t,v\\n0m,x\\n\"}}]":             `"x" is not a plain number`,
		web + "timeline: [{at: 1m, deploy: {name: b}}]":                                         "unknown workload",
		web + "timeline: [{at: 1m, apply: {workloads: [{name: a, daemonSet: true}]}}]":          "there is already a Deployment called a",
		web + "timeline: [{at: 1m, apply: {objects: [{kind: NodePool, metadata: {name: b}}]}}]": "apply takes no NodePool",

		"objects: [{kind: CronJob, metadata: {name: a}, spec: {schedule: nightly, jobTemplate: {spec: {POD}}}}]": "is not a schedule",
		"objects: [{kind: Deployment, metadata: {name: a}, spec: {strategy: {type: Rolling}, POD}}]":             "RollingUpdate",
	} {
		_, err := scenariofile.LoadCluster(cloud.Of(aws.Cloud()).Cloud, roomy+strings.ReplaceAll(text, "POD", pod))
		assert.ErrorContains(t, err, want)
	}
}
