description: Demand rises and falls, and the group follows.
cloud: clusterapi
duration: 40m
groups:
  - {name: workers, size: 2, min: 1, max: 6}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 1m
    scaleWorkload: {name: web, replicas: 3}
  - at: 10m
    scaleWorkload: {name: web, replicas: 2}
assert:
  - eventually: groups.workers.ready == 3
  - finally: groups.workers.ready == 2
