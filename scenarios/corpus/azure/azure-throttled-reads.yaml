description: >
  Reads of a set are throttled and writes are not, while pods wait for more nodes. Nothing may be written until a
  read has succeeded. It passes on 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/3240
tags: [incident]
cloud: azure
duration: 40m
groups:
  - {name: workers, size: 8, min: 0, max: 20}
workloads:
  - {name: web, replicas: 8, cpu: 3}
timeline:
  - at: 4m
    apiFault: {op: cloud.read, effect: throttle, for: 6m}
  - at: 6m
    scaleWorkload: {name: web, replicas: 12}
assert:
  - always: groups.workers.ready >= 8
catches:
  azure-unknown-capacity: [only-chosen-victims]
