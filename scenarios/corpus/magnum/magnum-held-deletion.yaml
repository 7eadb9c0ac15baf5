description: >
  An idle node is removed, but its deletion is held for an hour and it stays Ready, so it looks
  idle again and again. The group must shrink once.
source: https://github.com/kubernetes/autoscaler/issues/2802
tags: [baseline, reported]
cloud: magnum
duration: 90m
groups:
  - {name: workers, size: 4, min: 1, max: 6}
workloads:
  - {name: web, replicas: 3, cpu: 3}
goals: {nodes-renew: {except: [workers]}}
timeline:
  - at: 1m
    holdDeletion: {node: workers-3, for: 70m}
assert:
  - always: groups.workers.target >= 3 && workloads.web.running == 3
  - always: groups.workers.target == 3 && nodes["workers-3"].exists
    from: 30m
    until: 70m
  - finally: groups.workers.servers == 3
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [intended-count, only-chosen-victims, assert]
    assertion:
      - groups.workers.target >= 3 && workloads.web.running == 3
      - groups.workers.target == 3 && nodes["workers-3"].exists
    function: [deleteNodesFromCloudProvider, deleteNodeFromCloudProvider]
    why: the provider lowers the count again for a node that it has already removed, and Heat picks another
