description: >
  A new Node registers while the lists of VMs still leave it out. It must be known for one of the set soon after,
  and scaling must go on. It passes on 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/2538
tags: [incident]
cloud: azure
duration: 1h
groups:
  - {name: workers, size: 3, min: 1, max: 10}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 4m
    staleReads: {op: azure.scaleSetVMs.list, lag: 4m, for: 5m}
  - at: 5m
    scaleWorkload: {name: web, replicas: 4}
  - at: 15m
    scaleWorkload: {name: web, replicas: 5}
invariants:
  demand-met: {within: 15m}
catches:
  azure-remembers-strangers: [demand-met]
