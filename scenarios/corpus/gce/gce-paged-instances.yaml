description: >
  A group lists its five instances two at a time. An autoscaler that reads one page takes the other three for nodes
  that are still on their way. It passes on 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/pull/6376
tags: [incident]
cloud: gce
duration: 40m
api: {pageSize: 2}
model: {gce.paginated: true}
groups:
  - {name: workers, size: 5, min: 1, max: 10}
workloads:
  - {name: web, replicas: 5, cpu: 3}
timeline:
  - at: 1m
    scaleWorkload: {name: web, replicas: 6}
invariants:
  demand-met: {within: 10m}
assert:
  - always: groups.workers.target >= 5
  - finally: groups.workers.target == 6
catches:
  gce-first-page: [demand-met]
known:
  - autoscaler: cluster-autoscaler
    versions: "1.24.2"
    seenOn: [1.24.2]
    violates: [demand-met, intended-count, only-chosen-victims]
    mayViolate: [assert]
    why: it reads one page, and then gives up on the instances that it cannot see
