description: Every request about one node group fails. The other must still grow for its pods.
source: https://github.com/kubernetes/autoscaler/issues/10168
tags: [reported]
cloud: magnum
duration: 30m
groups:
  - {name: sound, size: 1, min: 1}
  - {name: sick, size: 1, min: 1}
workloads:
  - {name: web, replicas: 1, cpu: 3, group: sound}
autoscaler:
  args: [--scan-interval=1m]
timeline:
  - at: 4m
    apiFault: {op: cloud.*, group: sick, for: 25m}
  - at: 10m
    scaleWorkload: {name: web, replicas: 2}
invariants:
  demand-met: {within: 15m}
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [demand-met]
    group: sound
    logged: [could not discover node groups]
    why: >
      autoDiscoverNodeGroups in cloudprovider/magnum/magnum_manager_impl.go gives up at one unreadable group,
      which ends the loop. It runs once a minute, and so in every loop at this scan interval.
