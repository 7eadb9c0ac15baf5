version: 1
description: >
  A large scale-up meets a stockout. The provider drops its stand-ins for the missing instances while
  the core still lists them, and must not be asked for their group.
source: https://github.com/kubernetes/autoscaler/issues/5884
tags: [incident]
cloud: aws
duration: 30m
groups:
  - {name: workers, size: 2, min: 1, max: 40}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 1m
    stockout: {for: 10m}
  - at: 1m
    scaleWorkload: {name: web, replicas: 20}
