description: >
  One read gives the capacity of a busy set as 0, just as more nodes are wanted.
  A capacity is written whole, so growing from that number removes the running VMs.
source: https://github.com/kubernetes/autoscaler/issues/9452
tags: [incident]
cloud: azure
duration: 30m
groups:
  - {name: workers, size: 9, min: 0, max: 12}
workloads:
  - {name: web, replicas: 9, cpu: 3}
timeline:
  - at: 5m
    apiFault: {op: cloud.read, effect: falseRead, group: workers, size: 0, for: 2m30s}
  - at: 7m
    scaleWorkload: {name: web, replicas: 10}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [intended-count, only-chosen-victims]
    function: [ScaleSet.IncreaseSize]
    why: it adds to the capacity that it read, however many VMs the set has
