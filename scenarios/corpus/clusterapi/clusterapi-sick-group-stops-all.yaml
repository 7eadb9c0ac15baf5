description: >
  A group of two replicas has one node, and its other Machine will never get one. Failing to shrink that group must
  not keep another from growing. Here it is the minimum that refuses the shrink. It passes on 1.29.5.
source: https://github.com/kubernetes/autoscaler/issues/7928
tags: [incident]
cloud: clusterapi
duration: 32m
model: {clusterapi.launchFailsMachine: true, clusterapi.version: v1beta1}
groups:
  - {name: sick, size: 1, min: 1, max: 5}
  - {name: healthy, size: 2, min: 2, max: 5}
workloads:
  - {name: web, replicas: 2, cpu: 3, group: healthy}
autoscaler:
  args: [--scan-interval=30s]
timeline:
  - at: 1m
    stockout: {group: sick, for: 5m}
  - at: 1m
    resize: {group: sick, size: 2, min: 2}
  - at: 20m
    scaleWorkload: {name: web, replicas: 3}
invariants:
  demand-met: {within: 10m}
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [demand-met]
    group: healthy
    logged: [Failed to fix node group sizes]
    why: an error from fixNodeGroupSize ends the loop for all groups
