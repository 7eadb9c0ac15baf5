description: >
  A stockout keeps a group from replacing two lost VMs, and from adding one more. Cleaning up the three must not
  take the group below its minimum. Upstream means failed VMs to go whatever the minimum.
source: https://github.com/kubernetes/autoscaler/pull/8387
tags: [documented]
cloud: gce
duration: 20m
groups:
  - {name: workers, size: 3, min: 3, max: 6}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 2m
    stockout: {group: workers, for: 10m}
  - at: 2m
    deleteServer: {node: oldest, count: 2}
  - at: 5m
    resize: {group: workers, size: 4}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [within-bounds]
    function: [gceMig.DeleteNodes]
    why: it checks the size before a batch against the minimum, and not the size after it
