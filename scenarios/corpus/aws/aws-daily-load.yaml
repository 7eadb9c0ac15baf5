description: >
  Two days of an office's load: a busy morning, a lull of 45 minutes at noon, a busy afternoon and a
  quiet night. Run it with two values of --scale-down-unneeded-time, and compare.
tags: [guide]
cloud: aws
duration: 2d
groups:
  - {name: workers, size: 2, min: 2, max: 12, price: 0.19}
workloads:
  - {name: web, replicas: 4, cpu: 1800m}
autoscaler:
  args: [--scan-interval=1m, --scale-down-unneeded-time=10m]
timeline:
  - {at: 8h, repeat: {every: 1d}, scaleWorkload: {name: web, replicas: 20}}
  - {at: 12h, repeat: {every: 1d}, scaleWorkload: {name: web, replicas: 4}}
  - {at: 12h45m, repeat: {every: 1d}, scaleWorkload: {name: web, replicas: 20}}
  - {at: 18h, repeat: {every: 1d}, scaleWorkload: {name: web, replicas: 4}}
assert:
  - finally: podWait.longest < duration("5m")
  - finally: nodeHours < 300.0
