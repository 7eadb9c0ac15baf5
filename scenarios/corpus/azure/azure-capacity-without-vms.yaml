description: >
  A stockout leaves one set with capacity that no VM fills. Another set must still grow.
tags: [unverified]
cloud: azure
duration: 2h
model: {azure.stockoutLeaves: capacity}
groups:
  - {name: short, size: 2, min: 1, max: 10}
  - {name: workers, size: 2, min: 1, max: 10}
workloads:
  - {name: batch, replicas: 2, cpu: 3, group: short}
  - {name: web, replicas: 2, cpu: 3, group: workers}
timeline:
  - at: 2m
    stockout: {group: short, for: 2m}
  - at: 3m
    scaleWorkload: {name: batch, replicas: 3}
  - at: 5m
    scaleWorkload: {name: batch, replicas: 2}
  - at: 50m
    scaleWorkload: {name: web, replicas: 3}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [demand-met]
    group: workers
    why: >
      ScaleSet.DecreaseTargetSize reports success and changes nothing, so each loop mends the same size again, and ends there.
