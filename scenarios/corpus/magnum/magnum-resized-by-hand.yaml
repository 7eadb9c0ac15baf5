description: >
  An operator grows the group from 3 to 6, and its pods follow. When one more pod arrives, the
  group must grow from 6, not from the size that the autoscaler remembers.
tags: [found]
cloud: magnum
duration: 40m
groups:
  - {name: workers, size: 3, min: 1, max: 10}
workloads:
  - {name: web, replicas: 3, cpu: 3}
timeline:
  - at: 2m
    resize: {size: 6}
  - at: 6m
    scaleWorkload: {name: web, replicas: 6}
  - at: 15m
    scaleWorkload: {name: web, replicas: 7}
assert:
  - always: workloads.web.running >= 6
    from: 10m
  - finally: workloads.web.running == 7
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [intended-count, only-chosen-victims, assert]
    assertion: workloads.web.running >= 6
    function: [IncreaseSize]
    why: the provider reads a group's size once, so its next scale-up is a smaller absolute count
