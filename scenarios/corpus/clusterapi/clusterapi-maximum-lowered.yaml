description: >
  An operator lowers the maximum of an idle group from 4 to 2. The first step down, to 3, is still above
  the maximum, and must be taken all the same.
source: https://github.com/kubernetes/autoscaler/issues/9395
tags: [incident]
cloud: clusterapi
duration: 25m
groups:
  - {name: workers, size: 4, min: 1, max: 4}
timeline:
  - at: 1m
    resize: {max: 2}
invariants:
  no-surplus: {within: 20m}
assert:
  - finally: groups.workers.target <= 2
catches:
  clusterapi-stuck-above-max: [no-surplus]
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [no-surplus]
    mayViolate: [assert, no-stale-marks]
    why: SetSize refuses every size above the maximum, even a lower one
