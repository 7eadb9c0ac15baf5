version: 1
description: Every call about the instance groups of one zone fails. The pods must get a node in another zone.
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
autoscaler:
  args: [--regional, "--node-group-auto-discovery=mig:namePrefix=pool-,min=1,max=5"]
timeline:
  - at: 2m
    apiFault: {op: gce.instanceGroupManagers.*, group: pool-b, status: 503, for: 25m}
  - at: 5m
    scaleWorkload: {name: web, replicas: 4}
invariants:
  demand-met: {within: 15m}
catches:
  gce-single-zone: [groups-discovered, step-fired]
  stops-at-error: [demand-met]
