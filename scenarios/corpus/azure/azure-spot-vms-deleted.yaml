description: >
  Azure deletes two VMs of a busy spot set, which lowers its capacity. The autoscaler must see that, and grow the
  set again. It passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/7373
tags: [incident]
cloud: azure
duration: 1h
model: {azure.evictionPolicy: delete}
groups:
  - {name: spot, size: 6, min: 1, max: 12, spot: true}
workloads:
  - {name: web, replicas: 6, cpu: 3}
timeline:
  - at: 5m
    reclaim: {node: oldest, count: 2, notice: 30s}
assert:
  - always: workloads.web.running == 6
    from: 25m
known:
  - autoscaler: cluster-autoscaler
    versions: "<1.32"
    seenOn: [1.29.5]
    violates: [assert]
    why: it keeps a spot set's cached size, and takes the evicted VMs for ones on their way
