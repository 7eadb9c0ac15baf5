description: >
  A VM without a Node is cleaned up, which takes its set to the minimum. Seconds later an idle node is due to go. It
  must stay. Upstream means not to count such a VM.
source: https://github.com/kubernetes/autoscaler/pull/4130
tags: [documented]
cloud: azure
duration: 25m
groups:
  - {name: workers, size: 2, min: 1, max: 4}
  - {name: other, size: 1, min: 1, max: 1}
workloads:
  - {name: web, replicas: 1, cpu: 3, group: workers}
timeline:
  - at: 2m
    deleteNode: {node: workers-1}
  - at: 7m20s
    scaleWorkload: {name: web, replicas: 0}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [within-bounds]
    function: [deleteNodesFromCloudProvider]
    why: ScaleSet.DeleteInstances does not lower its cached size for a VM that had no Node
