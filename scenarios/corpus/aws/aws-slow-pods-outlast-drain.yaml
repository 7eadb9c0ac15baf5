description: >
  An idle node has two pods of a StatefulSet. Each takes five minutes to stop, and the budget lets one go at
  a time. The drain must see that through, and not hand the node back with one pod moved.
source: https://github.com/kubernetes/autoscaler/issues/5273
tags: [incident]
cloud: aws
duration: 40m
groups:
  - {name: base, size: 1, min: 1, cpu: 16}
  - {name: spare, size: 1}
objects:
  - kind: StatefulSet
    metadata: {name: db, annotations: {simrun/stop-time: 5m, simrun/start-on: spare=2}}
    spec:
      replicas: 2
      template:
        metadata: {labels: {app: db}}
        spec:
          terminationGracePeriodSeconds: 600
          containers: [{name: db, resources: {requests: {cpu: 500m}}}]
  - kind: PodDisruptionBudget
    metadata: {name: db}
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: db}}}
assert:
  - always: workloads.db.ready >= 1
  - name: the first drain finishes
    eventually: groups.spare.target == 0
    until: 25m
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    assertion: the first drain finishes
    why: >
      evictPod in core/scaledown/actuation/drain.go stops trying after --max-pod-eviction-time, which is two
      minutes, however long the pod that holds the budget may take to stop.
