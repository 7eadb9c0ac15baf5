description: >
  A busy, Ready node has no provider id, as when its kubelet lacks --provider-id. Its instance must not
  pass for one that never joined, and be ended with its pods on it.
tags: [documented]
cloud: aws
duration: 25m
groups:
  - {name: workers, size: 3, min: 1}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 0s
    patch: {node: workers-0, merge: {spec: {providerID: ""}}}
assert:
  - always: workloads.web.running == 3
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [drain-before-delete, assert]
    function: [removeOldUnregisteredNodes]
    why: >
      getNotRegisteredNodes in clusterstate/clusterstate.go matches instances to Nodes by provider id
      alone, and an unregistered instance is removed with no drain. Its README for AWS requires the id.
