package reference_test

import (
	"testing"

	"github.com/simrun/simrun/internal/fixture"
)

// explored holds rare histories, on which the reference must raise no alarm.
var explored = map[string]string{
	"a stale list of Nodes hides a pool's server that has joined": `
cloud: clusterapi
duration: 40m
groups: [{name: g, size: 0, kind: MachinePoolWithoutMachines}]
workloads: [{name: web, replicas: 1}]
timeline:
  - {at: 0s, slowJoin: {count: 1, delay: 10m}}
  - {at: 10m, staleReads: {op: kube.nodes.read, lag: 10m, for: 15m}}`,

	"a Machine that cannot be drained takes the decrement meant for a dead one": `
cloud: clusterapi
duration: 90m
groups: [{name: g, size: 5, min: 1}]
workloads: [{name: web, replicas: 2}, {name: jobs, replicas: 3, minAvailable: 100%}]
timeline:
  - {at: 1m, call: {deleteNodes: [g-4]}}
  - {at: 2m, deleteServer: {node: oldest, count: 100%}}
assert: [finally: workloads.web.running == 2]`,

	"the only other node of a pool has lost its provider id": `
cloud: clusterapi
duration: 100m
groups: [{name: g, size: 2, min: 1, kind: MachinePoolWithoutMachines}]
timeline: [{at: 0s, patch: {node: newest, merge: {spec: {providerID: ""}}}}]`,

	"a pod that waits to be near another has no use for a marked node elsewhere": `
version: 2
cloud: aws
duration: 100m
groups: [{name: near, size: 1, max: 1}, {name: far, size: 2, zone: c}]
workloads: [{name: web, replicas: 1, cpu: 4, group: near}]
objects:
  - kind: Deployment
    metadata: {name: db}
    spec:
      template:
        spec:
          containers: [{name: db, resources: {requests: {cpu: 100m}}}]
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {labelSelector: {matchLabels: {app: web}}, topologyKey: topology.kubernetes.io/zone}
assert: [finally: groups.far.servers == 0]`,

	"a Node that outlives its server does not count towards the cluster's minimum": `
version: 2
cloud: aws
duration: 20m
groups: [{name: g, size: 1, cloudTags: {"eks:cluster-name": simrun, "eks:nodegroup-name": g}}]
workloads: [{name: web, replicas: 6, cpu: 3, runFor: 3m}]
autoscaler: {args: [--scan-interval=30s, --cores-total=16:320]}`,

	"a Magnum member joins while the target is lowered": `
cloud: magnum
duration: 10m
groups: [{name: g, size: 0}]
workloads: [{name: web, replicas: 1}]
autoscaler: {loop: false}
timeline:
  - {at: 1m, call: {increaseSize: 1}}
  - {at: 2m, optional: true, apiFault: {op: magnum.resize, effect: delay, delay: 20s}}
  - {at: 2m45s, call: {decreaseTargetSize: 1, expect: error}}`,

	"destroyed servers are cleared away one by one": `
cloud: magnum
duration: 25m
groups: [{name: g, size: 3}]
workloads: [{name: web, replicas: 9}]
timeline:
  - {at: 1m, repeat: {every: 1m, until: 3m}, deleteServer: {node: oldest}}`,

	"a Machine that a budget keeps from leaving holds the place of a new one": `
cloud: clusterapi
duration: 70m
groups: [{name: g, size: 1}]
workloads: [{name: web, replicas: 1, cpu: 3, minAvailable: 100%}]
timeline:
  - {at: 1m, resize: {size: 0}}
  - {at: 2m, scaleWorkload: {name: web, replicas: 2}}`,

	"a Magnum group's maximum falls below its count": `
cloud: magnum
duration: 5m
groups: [{name: g, size: 8}]
timeline:
  - {at: 1m, resize: {max: 2}}
assert:
  - finally: groups.g.target == 2`,

	"a pool's Node loses its provider id": `
cloud: clusterapi
duration: 95m
groups: [{name: g, size: 1, kind: MachinePoolWithoutMachines}]
timeline:
  - {at: 1m, patch: {node: oldest, merge: {spec: {providerID: ""}}}}`,
}

func TestHoldsInRareHistories(t *testing.T) {
	for name, text := range explored {
		t.Run(name, func(t *testing.T) { requirePassed(t, run(t, fixture.Scenario(t, text))) })
	}
}
