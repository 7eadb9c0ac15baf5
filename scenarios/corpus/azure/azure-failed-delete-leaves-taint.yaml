description: >
  The delete of an idle VM is accepted, and its operation fails. Demand then returns.
  The node is still there, so it must be opened for pods again.
tags: [documented]
cloud: azure
duration: 1h
groups:
  - {name: workers, size: 2, min: 1, max: 2}
workloads:
  - {name: web, replicas: 1, cpu: 3}
timeline:
  - at: 0s
    apiFault: {op: azure.scaleSets.deleteInstances, effect: failLater, count: 1}
  - at: 13m
    scaleWorkload: {name: web, replicas: 2}
assert:
  - eventually: workloads.web.running == 2
    from: 13m
    until: 20m
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [assert]
    why: >
      ScaleSet.DeleteInstances reports success once the operation is accepted, and waitForDeleteInstances only logs its
      failure. So the node stays tainted for 15 minutes, until it is chosen again and the delete is sent again.
