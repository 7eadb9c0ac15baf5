package reference_test

import (
	"testing"

	"github.com/simrun/simrun/internal/testing/fixture"
)

// explored holds rare histories, on which the reference must raise no alarm.
var explored = map[string]string{
	"a workload that comes later is the first to ask for a GPU": `
cloud: azure
duration: 10m
groups: [{name: g, size: 1, min: 1, resources: {nvidia.com/gpu: 2}}]
workloads: [{name: web, replicas: 1}]
timeline:
  - {at: 1m, scaleWorkload: {name: web, replicas: 5}}
  - {at: 4m, apply: {workloads: [{name: late, replicas: 20, cpu: 100m, resources: {nvidia.com/gpu: 1}}]}}`,

	"stale reads hide the Node of a server that a minimum of cores would keep": `
cloud: gce
duration: 15m
groups: [{name: g, size: 1}]
workloads: [{name: web, replicas: 2, cpu: 3}]
autoscaler: {args: [--max-node-provision-time=8m, --cores-total=16:320]}
timeline: [{at: 1m, staleReads: {op: kube.nodes.list, lag: 10m, for: 15m}}]`,

	"every Node of a pool that removes only its oldest is deleted": `
cloud: clusterapi
duration: 80m
groups: [{name: g, size: 8, deleteTime: 2m, kind: MachinePoolWithoutMachines}]
workloads: [{name: web, replicas: 3, cpu: 3}]
timeline: [{at: 1m, deleteNode: {node: oldest, count: 100%}}]`,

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
cloud: aws
duration: 20m
groups: [{name: g, size: 1, cloudTags: {"eks:cluster-name": simrun, "eks:nodegroup-name": g}}]
workloads: [{name: web, replicas: 6, cpu: 3, runFor: 3m}]
autoscaler: {args: [--scan-interval=30s, --cores-total=16:320]}`,

	"a group that may not terminate never acts on a decrement": `
cloud: aws
duration: 1h5m
groups:
  - {name: pool-a, size: 1, suspendedProcesses: [Terminate]}
workloads:
  - {name: web, replicas: 4, cpu: 2}
objects:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 2
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: db, resources: {requests: {cpu: "3"}}}]
timeline:
  - at: 1m
    resize: {group: pool-a, size: 3}`,

	"pods with a host port fill the nodes of a pool that has a dead member": `
cloud: clusterapi
duration: 1h30m
groups:
  - {name: pool-b, size: 1, kind: MachinePoolWithoutMachines}
objects:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 2
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: db, ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: 500m}}}]
timeline:
  - at: 5m
    scaleWorkload: {name: db, replicas: 4}
  - at: 5m
    deleteNode: {node: newest, group: pool-b}`,

	"a second hold begins while the first holds a server": `
cloud: clusterapi
duration: 1h20m
groups:
  - {name: pool-a, size: 1, max: 12, zone: b}
workloads:
  - {name: cache, replicas: 5}
autoscaler:
  args:
    - --max-node-provision-time=8m
timeline:
  - at: 0s
    neverJoin: {group: pool-a, for: 15m}
  - at: 1m
    holdDeletion: {group: pool-a, for: 15m}
  - at: 13m
    scaleWorkload: {name: cache, replicas: 9}
  - at: 15m
    optional: true
    holdDeletion: {group: pool-a, for: 1h}`,

	"a stale listing shows a StatefulSet's pod on its old node": `
cloud: clusterapi
duration: 25m
groups:
  - {name: pool-a, size: 1}
  - {name: pool-b, size: 1}
workloads:
  - {name: web, replicas: 1}
objects:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 1
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: db, resources: {requests: {cpu: 500m}}}]
api: {latency: 500ms}
timeline:
  - at: 1m
    staleReads: {op: kube.pods.read, lag: 30s, for: 15m}`,

	"a stale read shows the target from before a removal": `
cloud: gce
duration: 10m
groups:
  - {name: pool-b, size: 2, min: 1}
autoscaler:
  args:
    - --scale-down-unneeded-time=1m
timeline:
  - at: 5m
    staleReads: {op: gce.instanceGroupManagers.get, lag: 10m, for: 1m}
  - at: 5m
    call: {deleteNodes: [pool-b-0]}`,

	"dead members are replaced one by one after a stockout": `
cloud: magnum
duration: 30m
groups:
  - {name: pool-a, size: 4}
workloads:
  - {name: web, replicas: 0}
timeline:
  - at: 1m
    stockout: {group: pool-a, for: 15m}
  - at: 1m
    deleteServer: {node: oldest, group: pool-a, count: 100%}
  - at: 2m
    resize: {group: pool-a, min: 4, max: 5}
  - at: 3m
    scaleWorkload: {name: web, replicas: 17}`,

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

	"a quota refuses each write": `
cloud: azure
duration: 35m
groups:
  - {name: pool-a, size: 1}
workloads:
  - {name: web, replicas: 0, memory: 6Gi}
timeline:
  - at: 1m
    stockout: {group: pool-a, reason: quota, for: 1h}
  - at: 2m
    scaleWorkload: {name: web, replicas: 3}`,

	"a group grows while it cannot be read, under a limit": `
cloud: azure
duration: 5m
groups:
  - {name: pool-a, size: 1}
  - {name: pool-b, size: 1}
workloads:
  - {name: jobs, replicas: 0, cpu: 3}
autoscaler:
  args:
    - --max-nodes-total=12
timeline:
  - at: 1m
    apiFault: {op: cloud.read, effect: error, count: 1, for: 5m}
  - at: 2m
    resize: {group: pool-a, size: 5}
  - at: 3m
    scaleWorkload: {name: jobs, replicas: 9}`,

	"each removal is applied and times out": `
cloud: azure
duration: 50m
groups:
  - {name: pool-a, size: 1, zones: [a, b]}
workloads:
  - {name: web, replicas: 3, antiAffinity: zone}
timeline:
  - at: 1m
    apiFault: {op: '*', effect: delay, for: 1h, delay: 8s}`,

	"stale reads hide a Node while scale-down is off": `
cloud: azure
duration: 25m
groups:
  - {name: pool-a, size: 1}
workloads:
  - {name: web, replicas: 1}
autoscaler:
  args:
    - --max-node-provision-time=10m
    - --scale-down-enabled=false
timeline:
  - at: 1m
    repeat: {every: 5m, until: 21m}
    staleReads: {op: kube.nodes.read, lag: 10m, for: 5m}
  - at: 2m
    deleteServer: {node: oldest, group: pool-a}`,

	"a group stays unreadable, under a limit": `
cloud: azure
duration: 2h5m
groups:
  - {name: pool-a, size: 1}
  - {name: pool-b, size: 1}
workloads:
  - {name: web, replicas: 5}
autoscaler:
  args:
    - --max-nodes-total=6
timeline:
  - at: 1m
    apiFault: {op: cloud.*, effect: error, group: pool-a, for: 2h}
  - at: 1m
    zoneOutage: {zone: a, for: 1h}`,

	"the new Nodes of an unreadable group join, under a limit": `
cloud: azure
duration: 1h10m
groups:
  - {name: pool-a, size: 1}
  - {name: pool-b, size: 1}
workloads:
  - {name: jobs, replicas: 17}
autoscaler:
  args:
    - --cores-total=8:24
timeline:
  - at: 1m
    apiFault: {op: cloud.read, effect: error, group: pool-a, for: 2h}
  - at: 1m
    deleteServer: {node: oldest, group: pool-a}`,

	"an unreadable group shrinks unseen, under a limit": `
cloud: azure
duration: 1h30m
groups:
  - {name: pool-a, size: 1}
  - {name: pool-b, size: 1}
objects:
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 0
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: db, resources: {requests: {cpu: "3"}}}]
autoscaler:
  args:
    - --max-nodes-total=6
timeline:
  - at: 1m
    scaleWorkload: {name: db, replicas: 6}
  - at: 2m
    deleteServer: {node: oldest, group: pool-a}
  - at: 2m
    apiFault: {op: cloud.read, effect: error, group: pool-a, for: 2h}`,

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
