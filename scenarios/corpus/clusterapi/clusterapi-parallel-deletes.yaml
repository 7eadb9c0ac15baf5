description: >
  Three idle nodes are removed at once, while the cached replica count lags. Each removal must lower the real count,
  and leave no mark behind. It passes on 1.24.2, 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/3104
tags: [incident]
cloud: clusterapi
duration: 30m
groups:
  - {name: workers, size: 5, min: 1, max: 10}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 1m
    optional: true
    staleReads: {op: kube.machinedeployments.watch, lag: 20s, for: 12m}
invariants:
  no-stale-marks: {within: 5m}
assert:
  - {always: groups.workers.target == 2 && groups.workers.marked == 0, from: 15m}
catches:
  clusterapi-cached-replicas: [no-stale-marks, assert]
