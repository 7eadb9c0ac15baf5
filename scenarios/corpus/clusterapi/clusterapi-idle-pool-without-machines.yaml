description: >
  No fault at all: a MachinePool whose provider makes no Machines has nothing to do, and should
  shrink to its minimum.
tags: [documented]
cloud: clusterapi
duration: 2h
groups:
  - {name: workers, size: 3, min: 1, max: 6, kind: MachinePoolWithoutMachines}
autoscaler:
  args: [--scan-interval=1m]
assert:
  - finally: groups.workers.target == 1
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [no-surplus, assert]
    logged: [machine not found for node]
    why: it removes a node by marking its Machine, and fails when there is none
