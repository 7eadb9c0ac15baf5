# Saved under version 2 of the format. Do not edit it: it stands for the files that users keep.
version: 2
name: cluster
description: Every key of a cluster that version 1 lacks.
cloud: aws
duration: 2h
groups:
  - name: general
    size: 4
    min: 4
    zones: [a, b]
    attachLimit: 25
    terminationHandler: true
    startupTaints: [{key: node.cilium.io/agent-not-ready, value: "true", effect: NoExecute, for: 45s}]
    suspendedProcesses: [AZRebalance]
    mixedInstances:
      - {instanceType: m5.xlarge, weight: 1, cpu: 4, memory: 16Gi, price: 0.192}
      - {instanceType: m6i.xlarge}
  - name: gpu
    size: 0
    labels: {team: ml}
    taints: [{key: gpu, effect: NoSchedule}]
    resources: {nvidia.com/gpu: 1}
    resourcesAfter: 1m
    template:
      labels: {team: ml}
      taints: [{key: gpu, effect: NoSchedule}]
      resources: {nvidia.com/gpu: 1}
      cpu: 4
      memory: 16Gi
workloads:
  - {name: web, replicas: 3, namespace: shop, maxUnavailable: 1, antiAffinity: node, startTime: 40s, stopTime: 20s, gracePeriod: 1m}
  - {name: cache, replicas: 1, localStorage: true}
objects:
  - {apiVersion: v1, kind: Namespace, metadata: {name: data}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: gp3}
    provisioner: ebs.csi.aws.com
    volumeBindingMode: WaitForFirstConsumer
  - apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: db
      namespace: data
      annotations: {simrun/start-time: 30s, simrun/stop-time: 10s, simrun/start-on: general=2}
    spec:
      replicas: 2
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {app: db}}
        spec:
          priorityClassName: high
          containers: [{name: db, resources: {requests: {cpu: 1}}}]
      volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: gp3, accessModes: [ReadWriteOnce]}}]
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: db, namespace: data}
    spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: report, annotations: {simrun/run-for: 10m}}
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: report}]}}}
autoscaler:
  env: {TZ: UTC}
  livenessProbe: {httpGet: {path: /health-check, port: 8085}, initialDelaySeconds: 5, periodSeconds: 10, timeoutSeconds: 1, failureThreshold: 3}
invariants:
  budgets-respected: on
  opt-outs-respected: on
  hands-off: off
  no-needless-disruption: {within: 15m}
assert:
  - finally: workloads.web.ready == 3 && workloads.db.ready == 2
---
version: 2
name: timeline
description: Every verb and field of a step that version 1 lacks.
cloud: aws
duration: 3h
groups:
  - {name: workers, size: 3, instanceType: m5.xlarge}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - {at: 1m, drain: {node: workers-0, for: 10m}}
  - {at: 20m, apiFault: {op: cloud.read, share: 90%, for: 15m}}
  - {at: 40m, apiFault: {op: cloud.read, rate: 0.001, burst: 1, for: 20m}}
  - {at: 70m, neverReady: {count: 1, for: 20m}}
  - {at: 70m, stockout: {instanceType: m5.xlarge, capacityType: on-demand, for: 5m}}
  - {at: 70m, scaleWorkload: {name: web, replicas: 6}}
---
version: 2
name: known
description: A known entry that names its group and its assertion.
cloud: aws
duration: 10m
groups:
  - {name: workers, size: 1}
assert:
  - {name: two nodes, finally: groups.workers.ready == 2}
known:
  - {autoscaler: reference, violates: [assert], assertion: two nodes, why: Nothing needs a second node.}
  - {autoscaler: cluster-autoscaler, violates: [no-surplus], group: workers, why: An example.}
