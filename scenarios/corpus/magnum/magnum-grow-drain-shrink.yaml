description: >
  No fault at all. Demand grows the group, then falls so that every node keeps one small pod.
  Shrinking takes a drain, and the disruption budget must hold throughout.
tags: [baseline]
cloud: magnum
duration: 90m
groups:
  - {name: workers, size: 2, min: 1, max: 6}
workloads:
  - {name: batch, replicas: 2, cpu: 3}
  - {name: web, replicas: 2, cpu: 900m, minAvailable: 3}
timeline:
  - at: 5m
    scaleWorkload: {name: batch, replicas: 4}
  - at: 15m
    scaleWorkload: {name: web, replicas: 4}
  - at: 25m
    scaleWorkload: {name: batch, replicas: 0}
assert:
  - eventually: groups.workers.ready == 4 && workloads.batch.running == 4
  - always: workloads.web.running >= 3
    from: 20m
  - finally: groups.workers.servers <= 2 && workloads.web.evicted >= 2 && workloads.web.running == 4
