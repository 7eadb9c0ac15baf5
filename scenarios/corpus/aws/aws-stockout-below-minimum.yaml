description: >
  A stockout leaves a group with fewer instances than its minimum. Setting the desired capacity to the
  instances that exist is refused, however often it is tried.
source: https://github.com/kubernetes/autoscaler/issues/9043
tags: [incident]
cloud: aws
duration: 70m
groups:
  - {name: workers, size: 4, min: 3, max: 10}
workloads:
  - {name: web, replicas: 4, cpu: 3}
timeline:
  - at: 1m
    stockout: {for: 1h}
  - at: 2m
    reclaim: {node: newest, count: 3}
assert:
  - finally: workloads.web.running == 4
catches:
  aws-shrinks-to-count: [within-bounds, no-wedge]
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [within-bounds, no-wedge]
    function: [deleteCreatedNodesWithErrors]
    why: DeleteInstances writes the number of instances without regard to the minimum
