description: Five of nine nodes are marked, with room for only one more, when demand rises by three nodes. The marks must go.
source: https://github.com/atlassian/escalator/issues/107
tags: [incident]
cloud: aws
duration: 30m
groups:
  - {name: workers, size: 9, min: 4, max: 10}
workloads:
  - {name: web, replicas: 4, cpu: 3}
autoscaler:
  args: [--node-delete-delay-after-taint=15m]
timeline:
  - at: 13m
    scaleWorkload: {name: web, replicas: 7}
assert:
  - {finally: groups.workers.marked == 5, until: 12m}
  - {eventually: workloads.web.running == 7, from: 13m, until: 20m}
catches:
  keeps-marks-under-demand: [assert]
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [assert]
    assertion: workloads.web.running == 7
    why: it never takes back a removal that it has begun
