version: 2
description: >
  Every delete of an idle VM is accepted, and its operation then fails. Demand rises afterwards.
  A failed delete must leave the size alone.
source: https://github.com/kubernetes/autoscaler/issues/7432
tags: [incident]
cloud: azure
duration: 90m
groups:
  - {name: workers, size: 20, min: 1, max: 30, victim: oldest}
workloads:
  - {name: web, replicas: 8, cpu: 3}
autoscaler:
  args: [--scale-down-unneeded-time=10s, --scale-down-delay-after-add=1m, --max-scale-down-parallelism=1]
timeline:
  - at: 0s
    apiFault: {op: azure.scaleSets.deleteInstances, effect: failLater, for: 20m}
  - at: 4m
    scaleWorkload: {name: web, replicas: 22}
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.33"
    seenOn: [1.36.1]
    violates: [no-thrash]
    why: >
      The size is right, but a node whose delete failed stays cordoned. So it grows to its maximum for the pods that wait,
      and then swaps each such node for a new one.
