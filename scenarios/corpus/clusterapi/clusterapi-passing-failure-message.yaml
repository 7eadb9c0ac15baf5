description: >
  A new Machine waits for a host, and meanwhile shows a failure message although its phase is not Failed. It must be
  given the provision time. It passes on 1.29.5.
source: https://github.com/kubernetes/autoscaler/issues/9961
tags: [incident]
cloud: clusterapi
duration: 20m
model: {clusterapi.version: v1beta1}
groups:
  - {name: workers, size: 2, min: 1, max: 5, kind: MachineSet, bootTime: 8m}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 1m
    scaleWorkload: {name: web, replicas: 3}
  - at: 2m
    patch: {node: workers-2, object: machine, merge: {status: {phase: Provisioning, failureMessage: no host is available yet}}}
  - at: 7m
    optional: true
    patch: {node: workers-2, object: machine, merge: {status: {failureMessage: null}}}
assert:
  - {always: 'nodes["workers-2"].exists', from: 2m}
  - finally: groups.workers.launched == 1 && workloads.web.running == 3
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    why: any failure message makes a Machine a failed launch, whatever its phase
