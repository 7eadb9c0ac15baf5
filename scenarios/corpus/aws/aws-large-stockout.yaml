description: >
  A large scale-up meets a stockout. The provider drops its stand-ins for the missing instances while the core still
  lists them, and must not be asked for their group. It passes on 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/5884
tags: [incident]
cloud: aws
duration: 15m
model: {aws.activityDelay: 90s}
groups:
  - {name: workers, size: 2, min: 1, max: 40}
workloads:
  - {name: web, replicas: 2, cpu: 3}
autoscaler:
  args: [--scan-interval=1m]
timeline:
  # It ends just before the core's cache, which is renewed every two minutes, learns of the failures.
  - after: aws.SetDesiredCapacity
    stockout: {for: 2m}
  - at: 30s
    scaleWorkload: {name: web, replicas: 20}
assert:
  - finally: workloads.web.running == 20
known:
  - autoscaler: cluster-autoscaler
    versions: "1.24.2"
    seenOn: [1.24.2]
    violates: [no-crash]
    why: deleteCreatedNodesWithErrors uses the nil group of a stand-in that has gone
