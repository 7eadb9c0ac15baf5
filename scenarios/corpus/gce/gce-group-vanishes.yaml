description: >
  One of two groups is deleted, so its size can no longer be read. The other must still grow. It was reported on
  Azure.
source: https://github.com/kubernetes/autoscaler/issues/10168
tags: [incident]
cloud: gce
duration: 30m
groups:
  - {name: healthy, zone: a, size: 2, min: 2, max: 5}
  - {name: gone, zone: b, size: 0, min: 0, max: 5}
workloads:
  - {name: web, replicas: 2, cpu: 3, group: healthy}
timeline:
  - at: 2m
    deleteGroup: {group: gone}
  - at: 10m
    scaleWorkload: {name: web, replicas: 3}
invariants:
  demand-met: {within: 10m}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.24.2, 1.29.5, 1.36.1]
    violates: [demand-met]
    group: healthy
    logged: [Unable to build proper template node, was not found]
    why: an error from one TargetSize ends the loop for all groups
