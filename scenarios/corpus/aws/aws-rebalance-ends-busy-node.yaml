description: >
  After a stockout in one zone the group evens its zones out by itself, and ends busy nodes that nobody has drained.
  The autoscaler must neither be blamed for that nor fight it.
source: https://github.com/kubernetes/autoscaler/issues/3693
tags: [baseline]
cloud: aws
duration: 90m
groups:
  - {name: workers, size: 2, min: 2, max: 10, zones: [a, b]}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 1m
    stockout: {zone: b, for: 20m}
  - at: 2m
    scaleWorkload: {name: web, replicas: 6}
assert:
  - eventually: workloads.web.running < 6 && workloads.web.evicted == 0
    from: 20m
    until: 30m
  - finally: workloads.web.running == 6 && groups.workers.target == 6
