description: >
  One of three new servers fails on quota, and Heat keeps listing it until the others are built, which takes more
  than ten minutes. The count must be lowered for it once. It needs the switch magnum.failedMemberLingers.
source: https://github.com/kubernetes/autoscaler/issues/2802
tags: [incident]
cloud: magnum
duration: 30m
model: {magnum.failedMemberLingers: true}
groups:
  - {name: workers, size: 3, min: 1, max: 10, bootTime: 14m}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 1m
    stockout: {reason: quota, allow: 2, for: 5m}
  - at: 1m
    scaleWorkload: {name: web, replicas: 6}
assert:
  - {always: groups.workers.target >= 5 && groups.workers.removed == 0, from: 5m}
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [assert]
    why: it remembers a deletion for ten minutes, and then lowers the count for the same member again
