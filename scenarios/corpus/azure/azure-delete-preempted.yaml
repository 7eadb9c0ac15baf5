description: >
  The delete of a drained VM is accepted, and then cancelled by a later write. It must be sent again soon. It passes
  on 1.36.1.
source: https://github.com/kubernetes/autoscaler/pull/9505
tags: [incident]
cloud: azure
duration: 45m
groups:
  - {name: workers, size: 5, min: 1, max: 10}
workloads:
  - {name: web, replicas: 4, cpu: 3}
timeline:
  - at: 0s
    apiFault: {op: azure.scaleSets.deleteInstances, effect: failLater, code: OperationPreempted, count: 1}
assert:
  - name: the VM goes soon
    eventually: groups.workers.servers == 4
    until: 15m
known:
  - autoscaler: cluster-autoscaler
    versions: "<1.36"
    seenOn: [1.29.5]
    violates: [assert]
    why: it logs the failed operation, and does not send the delete again
