description: >
  A rollout is stuck on an old Machine, so there are more nodes than replicas and one looks idle. A decrement now
  need not fall on the Machine that was marked. Here it falls on the old set, and in the report on the new. It
  passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/8494
tags: [incident]
cloud: clusterapi
duration: 25m
groups:
  - {name: workers, size: 3, min: 1, max: 6}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 1m
    holdDeletion: {for: 16m}
  - at: 1m
    rollout: {}
known:
  - autoscaler: cluster-autoscaler
    versions: "1.29.5"
    seenOn: [1.29.5]
    violates: [only-chosen-victims]
    why: it marks a Machine of one MachineSet, and the decrement falls on another
