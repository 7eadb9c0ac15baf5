# Saved under version 1 of the format. Do not edit it: it stands for the files that users keep.
version: 1
name: cluster
description: Every key that describes a cluster.
source: https://example.com/incident
tags: [saved]
cloud: aws
seed: 7
duration: 3h
groups:
  - {name: general, size: 4, min: 2, max: 12, zones: [a, b], victim: oldest, bootTime: 90s, deleteTime: 20s, age: 2d, price: 0.2}
  - name: gpu
    size: 1
    zone: c
    cpu: 8
    memory: 32Gi
    labels: {team: ml}
    taints: [{key: gpu, value: "yes", effect: NoSchedule}]
    resources: {nvidia.com/gpu: 2}
    instanceType: g5.2xlarge
    spot: true
    cloudTags: {owner: ml}
  - {name: bystander, size: 1, managed: false, taints: [{key: other, effect: NoExecute}]}
workloads:
  - {name: web, replicas: 6, cpu: 1500m, memory: 1Gi, group: general, minAvailable: 50%, spread: true, priority: 10}
  - {name: jobs, replicas: 2, zone: a, runFor: 10m, startOn: {general: 2}, annotations: {team: data}}
  - {name: logs, daemonSet: true, cpu: 100m}
  - name: training
    replicas: 1
    resources: {nvidia.com/gpu: 1}
    nodeSelector: {team: ml}
    tolerations:
      - {key: gpu, operator: Equal, value: "yes", effect: NoSchedule}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
objects:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system, labels: {a: b}, annotations: {c: d}}
    data: {priorities: "10: [general]"}
autoscaler: {kind: reference, args: [--expander=priority, --scan-interval=30s], loop: true}
api: {latency: 5ms, pageSize: 2}
model: {aws.pendingTime: 20s}
timeline:
  - {at: 5m, scaleWorkload: {name: web, replicas: 12}}
invariants:
  no-thrash: {turns: 6, within: 30m, marks: true}
  no-surplus: {utilization: 5%}
  no-overshoot: {factor: 2.5}
  no-stale-marks: {soft: true}
  no-crash: {exits: 0}
  no-leak: off
  max-node-age: {age: 30d}
  call-budget: {op: cloud.write, calls: 100, within: 1h}
assert:
  - {name: served, eventually: workloads.web.running == 12, from: 5m, until: 1h}
  - always: groups.general.target <= groups.general.max && nodes["gpu-0"].exists
  - finally: calls["cloud.read"] > 0 && cost > 0.0 && nodeHours > 0.0 && evictions >= 0 && podWait.longest < duration("1h") && now > duration("0s")
---
name: timeline
description: Every verb and trigger.
cloud: aws
duration: 6h
groups: [{name: workers, size: 6, min: 1, max: 20, zones: [a, b]}]
workloads: [{name: web, replicas: 6, cpu: 3}]
timeline:
  - {at: 1m, apiFault: {op: cloud.read, effect: error, group: workers, skip: 1, count: 1, for: 20m, status: 503, code: ServiceUnavailable}}
  - {at: 2m, apiFault: {op: kube.nodes.read, effect: delay, delay: 2s, for: 10m}, optional: true}
  - {at: 5m, deleteServer: {node: workers-0}}
  - {at: 20m, reclaim: {group: workers, node: random, count: 30%, over: 2m, notice: 1m}}
  - {at: 35m, deleteNode: {group: workers, node: oldest}}
  - {at: 50m, stopNode: {group: workers, node: newest, for: 2m}}
  - {at: 1h, patch: {group: workers, node: newest, object: node, merge: {metadata: {labels: {a: b}}}}}
  - {at: 1h5m, resize: {group: workers, size: 8, min: 2, max: 15}}
  - {at: 1h10m, holdDeletion: {group: workers, for: 20m}, optional: true}
  - {at: 1h40m, stockout: {group: workers, reason: quota, allow: 1, for: 5m}, optional: true}
  - {at: 1h40m, neverJoin: {group: workers, count: 1, for: 10m}, optional: true}
  - {at: 1h40m, slowJoin: {group: workers, delay: 3m, for: 10m}, optional: true}
  - {at: 1h41m, scaleWorkload: {name: web, replicas: 9}}
  - {at: 1h41m, after: cloud.write, nth: 1, restart: {for: 30s}}
  - {at: 2h, before: cloud.read, dropWatch: {resource: nodes}}
  - {at: 2h20m, staleReads: {op: kube.pods.read, lag: 30s, for: 5m}, optional: true}
  - {at: 2h30m, zoneOutage: {zone: a, for: 1m}}
  - {at: 2h45m, zoneSplit: {zone: b, for: 1m}}
  - {at: 3h, detachServer: {group: workers, node: oldest}}
  - {at: 3h10m, rollout: {group: workers}}
  - {at: 4h, createGroup: {name: extra, size: 1, managed: false, taints: [{key: extra, effect: NoSchedule}]}}
  - {at: 4h10m, deleteGroup: {group: extra}}
  - {at: 4h20m, repeat: {every: 10m, until: 4h40m}, restart: {}}
---
name: calls
cloud: clusterapi
duration: 30m
groups: [{name: workers, size: 4, min: 1, kind: MachineSet}]
autoscaler: {loop: false, defects: []}
timeline:
  - {at: 1m, holdDeletion: {node: workers-0, for: 5m}}
  - {at: 2m, call: {deleteNodes: [workers-0], times: 2, retries: 1, every: 30s, expect: ok}}
  - {at: 15m, call: {group: workers, increaseSize: 1}}
  - {at: 25m, call: {group: workers, decreaseTargetSize: 1, expect: error}}
catches:
  clusterapi-delete-twice: [intended-count]
---
name: escalator
cloud: aws
duration: 3h
groups: [{name: builds, size: 3, min: 3, max: 20}]
workloads: [{name: agents, replicas: 10, group: builds}]
autoscaler:
  kind: escalator
  config: {node_groups: [{name: builds, scale_up_threshold_percent: 70, scale_up_cool_down_period: 5m}]}
timeline:
  - {at: 0s, stockout: {zone: a}}
known:
  - {autoscaler: escalator, versions: ">=1.16", violates: [no-overshoot], mayViolate: [no-leak], why: It adds the same shortfall again.}
