description: >
  A group is deleted after its idle nodes are tainted, and before they are removed. It passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/9277
tags: [incident]
cloud: clusterapi
duration: 20m
groups:
  - {name: idle, size: 3, min: 0, max: 5}
  - {name: busy, size: 2, min: 2, max: 5}
autoscaler:
  # With no soft taints, the first write to a Node is the one that marks it.
  args: [--max-bulk-soft-taint-count=0]
timeline:
  - after: kube.nodes.update
    nth: 3
    deleteGroup: {group: idle}
catches:
  clusterapi-nil-group: [no-crash]
known:
  - autoscaler: cluster-autoscaler
    versions: "1.29.5"
    seenOn: [1.29.5]
    violates: [no-crash]
    why: the actuator uses the nil group of a node that it has picked
