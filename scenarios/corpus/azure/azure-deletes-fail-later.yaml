description: >
  Every delete of an idle VM is accepted, and its operation then fails. Demand rises afterwards. A failed delete
  must leave the size alone. It passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/7432
tags: [incident]
cloud: azure
duration: 10m
groups:
  - {name: workers, size: 20, min: 1, max: 30, victim: oldest}
workloads:
  - {name: web, replicas: 8, cpu: 3}
autoscaler:
  args: [--scale-down-unneeded-time=10s, --scale-down-delay-after-add=1m]
timeline:
  - at: 0s
    apiFault: {op: azure.scaleSets.deleteInstances, effect: failLater, for: 20m}
  - at: 1m
    scaleWorkload: {name: web, replicas: 9}
known:
  - autoscaler: cluster-autoscaler
    versions: "<1.36"
    seenOn: [1.29.5]
    violates: [only-chosen-victims]
    function: [ScaleSet.IncreaseSize]
    why: each delete lowers its cached size, also when the operation fails, and the next scale-up adds to that
