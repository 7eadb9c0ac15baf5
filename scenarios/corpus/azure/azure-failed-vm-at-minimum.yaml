description: >
  A set is at its minimum, and one of its VMs got no machine. Pods wait for it. The failed VM must be replaced. It
  passes on 1.36.1.
source: https://github.com/Azure/AKS/issues/5488
tags: [incident]
cloud: azure
duration: 2h
groups:
  - {name: workers, size: 3, min: 3, max: 10}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 2m
    deleteServer: {node: workers-0}
  - at: 2m
    stockout: {group: workers, for: 1m}
  - at: 2m1s
    resize: {group: workers, size: 3}
known:
  - autoscaler: cluster-autoscaler
    versions: "<1.36"
    seenOn: [1.29.5]
    violates: [demand-met]
    logged: [min size reached]
    why: it will not delete the failed VM at the minimum, and grows nothing while it keeps trying
