description: >
  An idle node is removed, a finalizer holds it, and the autoscaler's view of Machines lags, so it shows no sign of
  deletion. The group must shrink once. It takes a cache that lags by 20 minutes.
tags: [unverified]
cloud: clusterapi
duration: 50m
groups:
  - {name: workers, size: 4, min: 1, max: 6}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 1m
    holdDeletion: {node: workers-3, for: 40m}
  # An autoscaler uses one or the other.
  - at: 9m
    optional: true
    staleReads: {op: kube.machines.watch, lag: 20m, for: 25m}
  - at: 9m
    optional: true
    staleReads: {op: kube.machines.list, lag: 20m, for: 25m}
assert:
  - always: workloads.web.running == 3
  - finally: groups.workers.target == 3 && !nodes["workers-3"].exists
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [intended-count, only-chosen-victims]
    mayViolate: [assert]
    function: [deleteNodesFromCloudProvider, deleteNodeFromCloudProvider]
    why: the guard against a second delete reads the Machine from a cache
