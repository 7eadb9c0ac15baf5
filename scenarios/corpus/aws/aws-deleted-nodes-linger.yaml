description: >
  Two idle instances are terminated but their Nodes linger, and then pods need two new nodes. The old Nodes must not
  pass for the new ones. Issue 9813 reports it too. It passes on 1.24.2.
source: https://github.com/kubernetes/autoscaler/issues/10149
tags: [incident]
cloud: aws
duration: 30m
model: {kube.cloudNodeLifecycle: false}
groups:
  - {name: workers, size: 3, min: 1, max: 10, deleteTime: 10m, bootTime: 4m}
workloads:
  - {name: web, replicas: 1, cpu: 3}
timeline:
  - after: aws.TerminateInstanceInAutoScalingGroup
    nth: 2
    scaleWorkload: {name: web, replicas: 3}
invariants:
  no-overshoot: {factor: 1}
assert:
  - always: groups.workers.launched <= 2
  - finally: workloads.web.running == 3
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [no-overshoot]
    mayViolate: [assert]
    assertion: groups.workers.launched <= 2
    why: the Nodes of terminating instances count as the ones that it asked for
