package reference_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
)

// threeZones grows at 10m and shrinks at 50m, so that a step at 5m meets both. Its pods that can run
// anywhere have somewhere else to go when one zone fails.
const threeZones = `
cloud: %s
duration: 3h
groups:
  - {name: pool-a, zone: a, size: 2, min: 1, max: 8}
  - {name: pool-b, zone: b, size: 2, min: 1, max: 8}
  - {name: pool-c, zone: c, size: 2, min: 1, max: 8}
workloads:
  - {name: pinned, replicas: 2, cpu: 3, group: pool-a}
  - {name: web, replicas: 4, cpu: 3, minAvailable: 1}
  - {name: logs, daemonSet: true, cpu: 100m}
autoscaler:
  args: ["--node-group-auto-discovery=%s"]
timeline:
  - {at: 10m, scaleWorkload: {name: pinned, replicas: 5}}
  - {at: 50m, scaleWorkload: {name: pinned, replicas: 1}}
  - {%s}
assert:
  - {eventually: workloads.pinned.running == 5, from: 10m}
  - finally: workloads.pinned.running == 1 && workloads.web.running == 4 && workloads.web.pending == 0
  - finally: groups["pool-a"].target <= 3
`

var discovery = map[string]string{
	scenarios.AWS:        "asg:tag=k8s.io/cluster-autoscaler/enabled",
	scenarios.Azure:      "label:cluster-autoscaler-enabled=true",
	scenarios.ClusterAPI: "clusterapi:clusterName=simrun",
	scenarios.GCE:        "mig:namePrefix=pool-,min=1,max=8",
	scenarios.Magnum:     "magnum:role=worker",
}

// steps is keyed by VERB or VERB/VARIANT.
var steps = map[string]string{
	"apiFault/conflict":  "at: 5m, apiFault: {op: kube.nodes.update, effect: conflict, count: 3}",
	"apiFault/delay":     "at: 5m, apiFault: {op: cloud.write, effect: delay, delay: 45s, for: 70m}",
	"apiFault/error":     "at: 5m, apiFault: {op: cloud.read, effect: error, for: 15m}",
	"apiFault/failLater": "at: 5m, apiFault: {op: cloud.write, effect: failLater, count: 2}",
	"apiFault/falseRead": "at: 9m, apiFault: {op: cloud.read, effect: falseRead, group: pool-a, size: 0, for: 5m}",
	"apiFault/hang":      "at: 5m, apiFault: {op: cloud.write, effect: hang, count: 2}",
	"apiFault/lostReply": "at: 5m, apiFault: {op: cloud.write, effect: lostReply, for: 70m}",
	"apiFault/throttle":  "at: 5m, apiFault: {op: cloud.write, effect: throttle, group: pool-a, count: 3}",
	"apiFault/rate":      "at: 5m, apiFault: {op: cloud.read, rate: 0.05, for: 30m}",
	"apiFault/share":     "at: 5m, apiFault: {op: cloud.read, share: 20%, for: 30m}",
	"apply":              "at: 5m, apply: {workloads: [{name: web, replicas: 4, cpu: 2, minAvailable: 1}, {name: late, replicas: 2}]}",
	"curve":              "at: 15m, curve: {name: pinned, replicas: {0m: 6, 10m: 7, 20m: 4}}",
	"deploy":             "at: 5m, deploy: {name: web}",
	"load": `at: 5m, load: {name: api, cpu: 2}}
  - {at: 1m, apply: {workloads: [{name: api, replicas: 1, group: pool-b}], objects: [{kind: HorizontalPodAutoscaler,
      metadata: {name: api}, spec: {scaleTargetRef: {kind: Deployment, name: api}, maxReplicas: 5}}]}`,
	"drain":                   "at: 5m, drain: {node: pool-b-0, for: 20m}",
	"neverReady":              "at: 5m, neverReady: {group: pool-a, count: 1}",
	"call/decreaseTargetSize": "at: 5m, call: {group: pool-a, decreaseTargetSize: 1, expect: error}",
	"call/deleteNodes":        "at: 5m, call: {deleteNodes: [pool-b-1], times: 2, expect: ok}",
	"call/increaseSize":       "at: 5m, call: {group: pool-b, increaseSize: 2, expect: ok}",
	"createGroup":             "at: 5m, createGroup: {name: pool-d, zone: b, size: 3, min: 1, max: 8}",
	"deleteGroup":             "at: 5m, deleteGroup: {group: pool-c}",
	"deleteNode":              "at: 5m, deleteNode: {node: pool-a-0}",
	"deleteServer":            "at: 5m, deleteServer: {node: pool-a-0}",
	"detachServer":            "at: 5m, detachServer: {node: pool-b-0}",
	"dropWatch":               "at: 9m59s, dropWatch: {resource: pods}",
	"holdDeletion":            "at: 5m, holdDeletion: {group: pool-a, for: 90m}",
	"neverJoin":               "at: 5m, neverJoin: {group: pool-a, count: 1}",
	"patch/cordon":            "at: 5m, patch: {node: pool-a-0, merge: {spec: {unschedulable: true}}}",
	"patch/providerID":        `at: 5m, patch: {node: pool-a-0, merge: {spec: {providerID: ""}}}`,
	"reclaim":                 "at: 5m, reclaim: {node: pool-a-0}",
	"resize":                  "at: 5m, resize: {group: pool-b, size: 6}",
	"restart":                 "at: 55m, after: cloud.write, restart: {for: 2m}",
	"upgrade":                 "at: 5m, upgrade: {group: pool-b}",
	"rollout":                 "at: 5m, rollout: {group: pool-a}",
	"scaleWorkload":           "at: 20m, scaleWorkload: {name: pinned, replicas: 7}",
	"slowJoin":                "at: 5m, slowJoin: {group: pool-a, delay: 8m, count: 2}",
	"staleReads/cloud":        "at: 5m, staleReads: {op: cloud.read, lag: 3m, for: 70m}",
	"staleReads/kube":         "at: 5m, staleReads: {op: kube.nodes.read, lag: 3m, for: 70m}",
	"stockout/group":          "at: 5m, stockout: {group: pool-a, allow: 1, for: 20m}",
	"stockout/zone":           "at: 5m, stockout: {zone: a, reason: quota, for: 20m}",
	"stopNode":                "at: 5m, stopNode: {node: pool-a-0, for: 40m}",
	"zoneOutage":              "at: 5m, zoneOutage: {zone: b, for: 40m}",
	"zoneSplit":               "at: 5m, zoneSplit: {zone: b, for: 40m}",
}

func TestEveryVerbHasAStep(t *testing.T) {
	// The reference has no NodePools, and reads no notices.
	covered := map[string]bool{
		"recommendRebalance": true,
		"releaseImage":       true,
		"scheduleRetirement": true,
		"setPrice":           true,
	}
	for name := range steps {
		verb, _, _ := strings.Cut(name, "/")
		covered[verb] = true
	}
	for _, verb := range scenariofile.Verbs() {
		assert.True(t, covered[verb.Name], verb.Name)
	}
}

func TestEveryVerbOnEveryCloud(t *testing.T) {
	for _, cloud := range registry.Catalog().Clouds {
		for _, name := range slices.Sorted(maps.Keys(steps)) {
			lacks := map[string]bool{
				"detachServer": !cloud.Detaches, "apiFault/failLater": !cloud.FailsLater, "apiFault/falseRead": !cloud.FalseReads,
			}
			if lacks[name] {
				continue
			}
			t.Run(cloud.Name+"/"+name, func(t *testing.T) {
				sc := fixture.Scenario(t, fmt.Sprintf(threeZones, cloud.Name, discovery[cloud.Name], steps[name]))
				result := run(t, sc)
				requirePassed(t, result)
				assert.Empty(t, result.Excused)
				assert.Positive(t, result.Steps[2].Fired)
				for _, invariant := range result.Invariants {
					assert.Contains(
						t,
						[]string{"held", "partial", "idle", "off"},
						invariant.State,
						"%s: %s",
						invariant.Name,
						invariant.Detail,
					)
				}
				require.NotEmpty(t, result.TraceHash)
				assert.Equal(t, result.TraceHash, run(t, sc).TraceHash)
			})
		}
	}
}
