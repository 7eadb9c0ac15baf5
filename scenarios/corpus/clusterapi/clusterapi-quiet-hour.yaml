description: >
  Nothing needs resizing, so there is no reason to keep reading the scale subresource. The report was closed as
  fixed.
source: https://github.com/kubernetes/autoscaler/issues/5025
tags: [incident]
cloud: clusterapi
duration: 48m
groups:
  - {name: workers, size: 3, min: 1, max: 10}
workloads:
  - {name: web, replicas: 3, cpu: 3}
invariants:
  call-budget: {op: kube.machinedeployments/scale.get, calls: 5, within: 48m}
catches:
  clusterapi-polls-scale: [call-budget]
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [call-budget]
    why: a log line calls Debug for each group in each listing, and Debug reads the scale
