description: >
  The write that shrinks the group is applied, but its answer is lost. Taking the mark off the
  Machine then leaves the MachineSet to pick a victim of its own.
tags: [found]
cloud: clusterapi
duration: 50m
groups:
  - {name: workers, size: 4, min: 1, max: 6, victim: oldest}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 1m
    apiFault: {op: kube.machinedeployments/scale.write, effect: lostReply, count: 1}
assert:
  - always: workloads.web.running >= 3
  - finally: groups.workers.target == 3 && !nodes["workers-3"].exists
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [only-chosen-victims]
    mayViolate: [assert]
    assertion: groups.workers.target == 3 && !nodes["workers-3"].exists
    function: [deleteNodesFromCloudProvider, deleteNodeFromCloudProvider]
    why: after any error from the scale write it unmarks the Machine, without reading whether the write was applied
