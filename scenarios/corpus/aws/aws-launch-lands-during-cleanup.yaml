description: >
  A seventh launch fails, so the autoscaler counts six instances in order to give up on it. The launch is retried
  and lands before the answer arrives. Writing "six" now costs a busy node. It passes on 1.24.2.
source: https://github.com/kubernetes/autoscaler/issues/10147
tags: [incident]
cloud: aws
duration: 20m
groups:
  - {name: workers, size: 6, min: 1, max: 10, victim: oldest}
workloads:
  - {name: web, replicas: 6, cpu: 3}
timeline:
  - at: 1m
    stockout: {for: 3m}
  - at: 1m
    scaleWorkload: {name: web, replicas: 7}
  # Only an autoscaler that looks for failed launches meets the slow count.
  - after: aws.DescribeScalingActivities
    optional: true
    apiFault: {op: aws.DescribeAutoScalingGroups, effect: delay, delay: 3m, count: 1}
assert:
  - always: groups.workers.ready >= 6
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [only-chosen-victims]
    mayViolate: [assert]
    function: [deleteCreatedNodesWithErrors]
    why: DeleteInstances counts the instances, then writes that count as the desired capacity
