version: 2
description: >
  Reads are throttled for a minute while the autoscaler starts. It should wait, as Retry-After says.
tags: [found]
cloud: azure
duration: 20m
groups:
  - {name: workers, size: 2, min: 1, max: 10}
timeline:
  - at: 0s
    apiFault: {op: azure.scaleSets.list, effect: throttle, for: 3m}
