description: >
  Two servers are added, and the first never joins. Giving up on it without naming it makes Heat
  remove the second, which is healthy.
source: https://github.com/kubernetes/autoscaler/pull/9843
tags: [reported]
cloud: magnum
duration: 25m
groups:
  - {name: workers, size: 2, min: 1, max: 6}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 1m
    neverJoin: {count: 1}
  - at: 1m
    scaleWorkload: {name: web, replicas: 4}
catches:
  magnum-empty-id: [only-chosen-victims]
known:
  - autoscaler: cluster-autoscaler
    versions: "1.29.5"
    seenOn: [1.29.5]
    violates: [only-chosen-victims]
    mayViolate: [intended-count]
    why: parseFakeProviderID makes an empty index of a real provider id, and deleteNodes sends it
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [only-chosen-victims]
    mayViolate: [intended-count]
    function: [DecreaseTargetSize]
    why: updateScaleRequests takes back the whole of a scale-up that timed out, and names nobody
