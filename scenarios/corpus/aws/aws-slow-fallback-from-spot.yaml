description: >
  The servers of three preferred spot groups never join, and each is given five minutes. The pod must end
  up on the on-demand group within half an hour. The run's line shows how long it waited.
source: https://github.com/kubernetes/autoscaler/issues/4958
tags: [incident]
cloud: aws
duration: 70m
groups:
  - {name: spot-a, size: 0, spot: true, zone: a}
  - {name: spot-b, size: 0, spot: true, zone: b}
  - {name: spot-c, size: 0, spot: true, zone: c}
  - {name: on-demand, size: 1, min: 1}
workloads:
  - {name: web, replicas: 1, cpu: 3}
objects:
  - kind: ConfigMap
    metadata: {name: cluster-autoscaler-priority-expander}
    data:
      priorities: |
        50: [spot-.*]
        10: [on-demand]
autoscaler:
  args: [--expander=priority, --max-node-provision-time=5m]
timeline:
  - {at: 1m, neverJoin: {group: spot-a}}
  - {at: 1m, neverJoin: {group: spot-b}, optional: true}
  - {at: 1m, neverJoin: {group: spot-c}, optional: true}
  - {at: 2m, scaleWorkload: {name: web, replicas: 2}}
assert:
  - name: it falls back within half an hour
    finally: podWait.longest < duration("30m")
  - finally: workloads.web.ready == 2
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    assertion: it falls back within half an hour
    why: >
      Backoff in utils/backoff/exponential_backoff.go first rests a group for five minutes, so each spot group
      is back before the others have failed. The pod waits until the rests have doubled twice.
