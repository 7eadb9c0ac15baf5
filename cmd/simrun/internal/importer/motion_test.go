package importer

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/testing/fixture"
)

const movingCluster = `
kind: Node
metadata: {name: a, labels: {eks.amazonaws.com/nodegroup: workers}}
spec: {providerID: "aws:///eu-west-1a/i-1"}
status: {allocatable: {cpu: "4", memory: 16Gi}}
---
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  minReadySeconds: 20
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, resources: {requests: {cpu: "1"}}}]}}
---
kind: DaemonSet
metadata: {name: agent}
spec: {updateStrategy: {type: OnDelete}, template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: a}]}}}
---
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 9, targetCPUUtilizationPercentage: 60}
status: {currentReplicas: 1}
---
kind: HorizontalPodAutoscaler
metadata: {name: stray}
spec: {scaleTargetRef: {kind: Rollout, name: stray}, maxReplicas: 9}
---
kind: CronJob
metadata: {name: report}
spec:
  schedule: 0 2 * * *
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  jobTemplate: {spec: {backoffLimit: 1, template: {spec: {containers: [{name: a, env: [{name: KEY, value: hunter2}]}]}}}}
status: {lastScheduleTime: "2026-03-02T01:00:00Z", lastSuccessfulTime: "2026-03-02T01:20:00Z"}
---
kind: Pod
metadata: {name: report-29540220-x, ownerReferences: [{kind: Job, name: report-29540220, controller: true}]}
spec: {nodeName: a, containers: [{name: a}]}
`

func TestWhatMovesWorkloadsIsCarriedOver(t *testing.T) {
	var d Dump
	require.NoError(t, d.Read(strings.NewReader(movingCluster)))
	imported, err := d.Import(Options{})
	require.NoError(t, err)
	text, err := imported.YAML()
	require.NoError(t, err)
	assert.NotContains(t, string(text), "hunter2")
	assert.Contains(t, string(text), "are left out: default/stray")

	cluster := manifest.Resolve(fixture.Scenario(t, string(text)), nodeshape.Naming{})
	require.Len(t, cluster.Workloads, 3)
	agent, report, web := cluster.Workloads[0], cluster.Workloads[1], cluster.Workloads[2]
	assert.Equal(t, manifest.OnDelete, agent.Strategy.Type)
	surge, unavailable := web.Limits(10)
	assert.Equal(t, []int{2, 0}, []int{surge, unavailable})
	assert.Equal(t, 20*time.Second, web.Strategy.MinReady)

	require.NotNil(t, report.Cron)
	assert.Equal(t, 20*time.Minute, report.RunFor)
	assert.Equal(t, 1, report.Job.BackoffLimit)
	assert.Equal(t, 1, report.Cron.Schedule.Next(time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)).UTC().Hour())

	require.Len(t, cluster.Scalers, 1)
	assert.Equal(t, "web", cluster.Scalers[0].Workload)
	assert.Equal(t, []manifest.CPUTarget{{Utilization: 60}}, cluster.Scalers[0].Targets)
}
