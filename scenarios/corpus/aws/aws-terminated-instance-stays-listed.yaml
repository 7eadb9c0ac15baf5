description: >
  A new instance never joins and is terminated, but stays listed. It must be counted out once, or the next scale-up
  starts from a size below the real one. The report's falling cached size does not follow in 1.24.2. It passes on
  1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/4095
tags: [incident]
cloud: aws
duration: 45m
groups:
  - {name: workers, size: 5, min: 0, max: 10, victim: oldest, deleteTime: 15m}
workloads:
  - {name: web, replicas: 5, cpu: 3}
timeline:
  - at: 1m
    neverJoin: {count: 1}
  - at: 1m
    scaleWorkload: {name: web, replicas: 6}
assert:
  - always: groups.workers.target >= 5 && groups.workers.ready >= 5
  - finally: workloads.web.running == 6
  - always: calls["aws.TerminateInstanceInAutoScalingGroup"] <= 1
    until: 25m
known:
  - autoscaler: cluster-autoscaler
    versions: "1.24.2"
    seenOn: [1.24.2]
    violates: [assert]
    why: it terminates the instance again in every loop
