description: Every call that names one instance group fails. The pods must get a node in another zone.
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
