description: >
  An instance is taken out of its group, and its Node stays. The group must still grow. It passes on 1.24.2, 1.29.5
  and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/2281
tags: [incident]
cloud: gce
duration: 20m
groups:
  - {name: workers, size: 3, min: 1, max: 5}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 1m
    detachServer: {node: workers-0}
  - at: 5m
    scaleWorkload: {name: web, replicas: 4}
invariants:
  demand-met: {within: 10m}
assert:
  - finally: groups.workers.target == 3 && workloads.web.running == 4
catches:
  stops-at-stranger: [demand-met]
