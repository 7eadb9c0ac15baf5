description: >
  An idle node is removed while the MachineSet controller is twenty minutes behind, so its Machine
  shows no sign of deletion. The group must shrink once.
tags: [unverified]
cloud: clusterapi
duration: 50m
groups:
  - {name: workers, size: 4, min: 1, max: 6, kind: MachineSet}
workloads:
  - {name: web, replicas: 3, cpu: 3}
model: {clusterapi.machineSetDelay: 20m}
assert:
  - always: workloads.web.running == 3
  - finally: groups.workers.target == 3 && !nodes["workers-3"].exists
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [intended-count, only-chosen-victims]
    mayViolate: [assert]
    function: [deleteNodesFromCloudProvider, deleteNodeFromCloudProvider]
    why: the guard against a second delete looks for a deletion timestamp, and ignores its own annotation
