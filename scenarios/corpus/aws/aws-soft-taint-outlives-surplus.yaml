description: >
  An underused node gets the soft taint. Someone else then removes another node, so the first is needed and its
  group is at the minimum. The taint must go. It passes on 1.24.2 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/7964
tags: [incident]
cloud: aws
duration: 40m
groups:
  - {name: workers, size: 3, min: 2, max: 5, victim: oldest}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 5m
    resize: {size: 2}
invariants:
  no-stale-marks: {soft: true, within: 25m}
known:
  - autoscaler: cluster-autoscaler
    versions: "1.29.5"
    seenOn: [1.29.5]
    violates: [no-stale-marks]
    why: soft taints are not updated while scale-down has nothing to do
