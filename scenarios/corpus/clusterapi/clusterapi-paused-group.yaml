description: >
  One of two groups is paused for maintenance while both are idle. Only the other may shrink. It passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/9345
tags: [incident]
cloud: clusterapi
duration: 25m
groups:
  - {name: paused, size: 2, min: 1, max: 4}
  - {name: running, size: 2, min: 1, max: 4}
workloads:
  - {name: web, replicas: 4, cpu: 500m}
timeline:
  - at: 1m
    patch: {group: paused, merge: {metadata: {annotations: {cluster.x-k8s.io/paused: ""}}}}
assert:
  - finally: groups.paused.target == 2 && groups.running.target == 1
catches:
  clusterapi-ignores-pause: [hands-off]
