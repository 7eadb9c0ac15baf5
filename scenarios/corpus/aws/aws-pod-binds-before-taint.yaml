description: >
  A pod is bound to an empty node just before the node is tainted. It must be evicted, or the node kept. It passes
  on 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/5790
tags: [incident]
cloud: aws
duration: 20m
groups:
  - {name: workers, size: 2, min: 1, max: 5}
workloads:
  - {name: web, replicas: 1, cpu: 3}
autoscaler:
  # With no soft taints, the first write to a Node is the one that marks it.
  args: [--max-bulk-soft-taint-count=0]
timeline:
  - before: kube.nodes.update
    scaleWorkload: {name: web, replicas: 2}
assert:
  - always: groups.workers.removed == 0 || workloads.web.evicted == 1
catches:
  no-second-look: [drain-before-delete]
known:
  - autoscaler: cluster-autoscaler
    versions: "1.24.2"
    seenOn: [1.24.2]
    violates: [drain-before-delete, assert]
    why: it deletes an empty node right after tainting it
