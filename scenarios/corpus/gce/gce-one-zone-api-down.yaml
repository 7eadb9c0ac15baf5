description: >
  One zone is down, and every call about its instance groups fails. The pods must get a node in another zone.
  Upstream's fix covers only the listing.
source: https://github.com/kubernetes/autoscaler/pull/5853
tags: [incident]
cloud: gce
duration: 30m
groups:
  - {name: pool-a, zone: a, size: 1, min: 1, max: 5}
  - {name: pool-b, zone: b, size: 1, min: 1, max: 5}
  - {name: pool-c, zone: c, size: 1, min: 1, max: 5}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 2m
    zoneOutage: {zone: b, for: 25m}
  - at: 5m
    scaleWorkload: {name: web, replicas: 4}
invariants:
  demand-met: {within: 15m}
catches:
  stops-at-error: [demand-met]
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.24.2, 1.29.5, 1.36.1]
    violates: [demand-met]
    group: [pool-a, pool-c]
    logged: [Error listing migs from zone]
    why: an error from one TargetSize ends the loop for all groups
