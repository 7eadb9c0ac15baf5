description: >
  A MachinePool gets one of the four servers that were asked for. When the scale-up times out, the autoscaler must
  not take back the one that joined. A closed pull request has a fix.
source: https://github.com/kubernetes/autoscaler/pull/9843
tags: [reported]
cloud: clusterapi
duration: 25m
groups:
  - {name: workers, size: 1, min: 1, kind: MachinePool}
workloads:
  - {name: web, replicas: 1, cpu: 3}
timeline:
  - at: 1m
    stockout: {group: workers, allow: 1}
  - at: 2m
    scaleWorkload: {name: web, replicas: 5}
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36"
    seenOn: [1.36.1]
    violates: [intended-count, only-chosen-victims]
    function: [DecreaseTargetSize]
    why: >
      It takes back the whole increase. The provider's guard against removing existing nodes counts
      the pool's providerIDList as it was when the scale-up began.
