description: >
  Four launches fail, and succeed on a retry that the autoscaler's cache has not seen. It must not lower the desired
  capacity once for each instance that it still believes missing. It passes on 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/5829
tags: [incident]
cloud: aws
duration: 20m
groups:
  - {name: workers, size: 4, min: 1, max: 10, victim: oldest}
workloads:
  - {name: web, replicas: 4, cpu: 3}
timeline:
  - at: 1m
    stockout: {for: 2m}
  - at: 1m
    scaleWorkload: {name: web, replicas: 8}
  - at: 1m
    optional: true
    apiFault: {op: aws.DescribeScalingActivities, effect: delay, delay: 2m, count: 1}
assert:
  - always: groups.workers.ready >= 4
  - finally: groups.workers.ready == 8
known:
  - autoscaler: cluster-autoscaler
    versions: "1.24.2"
    seenOn: [1.24.2]
    violates: [only-chosen-victims]
    mayViolate: [assert]
    why: DeleteInstances lowers the desired capacity for each stand-in in its cache
