description: >
  Two deletes come two minutes apart, and the set has room for only one above its minimum.
source: https://github.com/kubernetes/autoscaler/pull/4685
tags: [incident]
cloud: azure
duration: 15m
groups:
  - {name: workers, size: 3, min: 2, max: 10}
autoscaler:
  loop: false
timeline:
  - at: 2m
    call: {deleteNodes: [workers-0]}
  - at: 4m
    call: {deleteNodes: [workers-1]}
assert:
  - finally: groups.workers.ready == 2
catches:
  azure-cached-capacity: [within-bounds]
