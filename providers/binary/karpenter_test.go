//go:build linux && (amd64 || arm64)

package binary_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func karpenter(t testing.TB) *binary.Binary {
	path := os.Getenv("SIMRUN_KARPENTER")
	if path == "" {
		t.Skip("set SIMRUN_KARPENTER to the program that make karpenter builds")
	}
	program := open(t, path)
	require.Equal(t, scenarios.KindKarpenter, program.Kind())
	return program
}

func TestKarpenterRunsWithTheChartsSettingsOnEachFamilyOfImages(t *testing.T) {
	program := karpenter(t)
	for name, class := range map[string]string{
		"AL2023":       "{instanceProfile: mine, amiSelectorTerms: [{alias: al2023@v20260101}], kubelet: {maxPods: 20}}",
		"AL2":          "{amiFamily: AL2, amiSelectorTerms: [{id: ami-0abc}], subnetSelectorTerms: [{id: subnet-0a}]}",
		"Bottlerocket": "{amiSelectorTerms: [{alias: bottlerocket@latest}], securityGroupSelectorTerms: [{id: sg-0a}, {name: x}]}",
		"Custom":       "{amiFamily: Custom, amiSelectorTerms: [{name: mine-*}], userData: secret}",
	} {
		t.Run(name, func(t *testing.T) {
			sc := fixture.Scenario(t, `
cloud: aws
duration: 12m
groups: [{name: general, size: 1, instanceType: m5.xlarge}]
objects:
  - {kind: EC2NodeClass, metadata: {name: default}, spec: `+class+`}
  - kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: Never}
      template: {spec: {taints: [{key: team, effect: NoSchedule}], startupTaints: [{key: agent, effect: NoSchedule}]}}
workloads: [{name: web, replicas: 2, cpu: 3, tolerations: [{key: team, operator: Exists}]}]
autoscaler:
  kind: karpenter
  env: {CLUSTER_NAME: mine, CLUSTER_ENDPOINT: "https://mine.example", DISABLE_LEADER_ELECTION: "false", MEMORY_LIMIT: "1"}
  livenessProbe: {httpGet: {path: /healthz, port: 8081}, initialDelaySeconds: 30}
assert:
  - name: the pod runs, and neither node drifts
    finally: workloads.web.ready == 2 && groups.general.launched == 1 && groups.general.removed == 0
  - finally: calls["kube.leases.update"] > 100`)
			requireStatus(t, sim.Passed, run(t, program, sc))
		})
	}
}

func TestKarpenterFindsTypesForGPUsAndARM(t *testing.T) {
	result := run(t, karpenter(t), fixture.Scenario(t, `
cloud: aws
duration: 12m
objects: [{kind: NodePool, metadata: {name: general}}]
workloads:
  - {name: train, replicas: 1, resources: {nvidia.com/gpu: 1}, nodeSelector: {kubernetes.io/arch: amd64}}
  - {name: web, replicas: 1, nodeSelector: {kubernetes.io/arch: arm64, karpenter.sh/capacity-type: on-demand}}
assert: [finally: workloads.train.ready + workloads.web.ready == 2 && groups.general.launched == 2]`))
	requireStatus(t, sim.Passed, result)
	assert.Contains(t, result.Figures.InstanceTypes, "g4dn.xlarge/spot")
	assert.Contains(t, result.Figures.InstanceTypes, "t4g.micro/on-demand")
}

func TestKarpenterRepeatsExactly(t *testing.T) {
	program, sc := karpenter(t), fixture.Corpus(t, "karpenter-instance-gone-mid-drain")[0]
	first := run(t, program, sc)
	assert.Equal(t, first.TraceHash, run(t, program, sc).TraceHash)
	assert.Equal(t, map[string]int{"Interrupted": 1}, first.Figures.Disruptions)
}

func TestKarpentersOwnSchemaRefusesAPool(t *testing.T) {
	program := karpenter(t)
	for spec, cause := range map[string]string{
		"{disruption: {consolidateAfter: soon}}":                          "objects[0].spec.disruption.consolidateAfter: this Karpenter refuses",
		"{template: {spec: {requirements: [{key: team, operator: In}]}}}": "operator 'In' must have a value",
		"{template: {metadata: {labels: {karpenter.k8s.aws/team: a}}}}":   `"karpenter.k8s.aws" is restricted`,
	} {
		sc := fixture.Scenario(
			t,
			"{cloud: aws, duration: 1m, objects: [{kind: NodePool, metadata: {name: p}, spec: "+spec+"}]}",
		)
		assert.Contains(t, run(t, program, sc).Reason, cause)
	}
}

func BenchmarkKarpenter(b *testing.B) {
	program := karpenter(b)
	b.Run("small", func(b *testing.B) {
		measure(b, program, fixture.Corpus(b, "karpenter-consolidates-onto-cheaper-node")[0])
	})
	b.Run("500 nodes", func(b *testing.B) {
		if os.Getenv("SIMRUN_BENCH_LARGE") == "" {
			b.Skip("set SIMRUN_BENCH_LARGE, and allow ten minutes for each run")
		}
		measure(b, program, fixture.Scenario(b, `
cloud: aws
duration: 30m
groups: [{name: general, size: 490, zones: [a, b, c], instanceType: m5.xlarge}]
objects:
  - kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: 1m}
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
workloads: [{name: web, replicas: 4900, cpu: 380m}]
timeline: [{at: 5m, scaleWorkload: {name: web, replicas: 5000}}]
assert: [finally: workloads.web.ready == 5000 && groups.general.ready == 500]`))
	})
}

func TestKarpenterChoosesTheSameFromTheShortListAsFromEveryType(t *testing.T) {
	program := karpenter(t)
	types := func(model string) map[string]float64 {
		result := run(t, program, fixture.Scenario(t, `
cloud: aws
duration: 3m
model: {`+model+`}
objects: [{kind: NodePool, metadata: {name: general}}]
workloads: [{name: web, replicas: 7, memory: 3Gi}]
assert: [finally: workloads.web.ready == 7]`))
		requireStatus(t, sim.Passed, result)
		return result.Figures.InstanceTypes
	}
	assert.Equal(t, types("aws.listsEveryType: true"), types(""))
}

func TestKarpenterHeedsARetirementAndNotARecommendation(t *testing.T) {
	result := run(t, karpenter(t), fixture.Scenario(t, `
cloud: aws
duration: 8m
groups: [{name: general, size: 2, instanceType: m5.xlarge, spot: true}]
objects: [{kind: NodePool, metadata: {name: general}, spec: {disruption: {consolidateAfter: Never}}}]
workloads: [{name: web, replicas: 2, cpu: 3}]
autoscaler: {kind: karpenter, env: {INTERRUPTION_QUEUE: q}}
timeline:
  - {at: 1m, recommendRebalance: {node: general-0}}
  - {at: 1m, scheduleRetirement: {node: general-1}}
assert: [finally: workloads.web.ready == 2 && groups.general.removed == 1]`))
	requireStatus(t, sim.Passed, result)
	assert.Equal(t, map[string]int{"Interrupted": 1}, result.Figures.Disruptions)
}

func TestKarpenterAndAnotherAutoscalerEachAnswerForTheirOwnGroups(t *testing.T) {
	both := binary.Together(karpenter(t), open(t, build(t, referenceCommand)))
	const move = `
cloud: aws
duration: 10m
groups: [{name: old, size: 1, instanceType: m5.xlarge}]
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}]}}}
workloads:
  - {name: db, replicas: 1, cpu: 3, group: old}
  - {name: web, replicas: 0, cpu: 3, nodeSelector: {karpenter.sh/nodepool: general}}
autoscaler: {kind: command}
alongside: [{kind: karpenter}]
invariants: {demand-met: {within: 5m}}
timeline:
  - {at: 1m, scaleWorkload: {name: web, replicas: 1}}
`
	r := run(t, both, fixture.Scenario(t, move+`  - {at: 5m, scaleWorkload: {name: db, replicas: 2}}
assert: [{finally: groups.old.ready == 2 && groups.general.ready == 1}]`))
	requireStatus(t, sim.Passed, r)

	// No server boots so soon, and the other autoscaler's death is no excuse.
	hasty := fixture.Scenario(t, strings.Replace(move, "within: 5m", "within: 30s", 1)+
		"  - {at: 30s, restart: {for: 20m}}")
	r = run(t, both, hasty)
	require.Len(t, r.Violations, 1, r.Reason)
	assert.Equal(t, [2]string{"karpenter", "general"}, [2]string{r.Violations[0].Program, r.Violations[0].Group})
}
