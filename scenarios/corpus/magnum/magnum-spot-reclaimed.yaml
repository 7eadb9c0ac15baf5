description: >
  The cloud takes a spot server back. Cleaning up after it with an empty id makes Heat remove a healthy
  member instead.
source: https://github.com/kubernetes/autoscaler/issues/7776
tags: [reported]
cloud: magnum
duration: 25m
groups:
  - {name: workers, size: 4, min: 1, max: 4}
workloads:
  - {name: web, replicas: 3, cpu: 3}
autoscaler:
  args: [--scale-down-enabled=false]
timeline:
  - at: 1m
    reclaim: {node: workers-0}
catches:
  magnum-empty-id: [only-chosen-victims]
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [only-chosen-victims]
    mayViolate: [intended-count]
    why: parseFakeProviderID makes an empty index of a real provider id, and deleteNodes sends it
