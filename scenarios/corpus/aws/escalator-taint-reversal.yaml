description: >
  Use falls just below the threshold for tainting, and long jobs keep the tainted nodes busy. Their pods still
  count but their capacity does not, so at the same demand Escalator turns round and untaints.
source: https://github.com/atlassian/escalator/pull/288
tags: [incident]
cloud: aws
duration: 30m
groups:
  - {name: builds, size: 8, min: 1, max: 12}
workloads:
  - {name: jobs, replicas: 20, group: builds, runFor: 6h}
autoscaler:
  kind: escalator
  args: [--scaninterval=30s]
  config:
    node_groups:
      - name: builds
        taint_upper_capacity_threshold_percent: 50
        slow_node_removal_rate: 3
        fast_node_removal_rate: 3
        hard_delete_grace_period: 12h
timeline:
  - at: 5m
    scaleWorkload: {name: jobs, replicas: 15}
invariants:
  no-thrash: {marks: true, turns: 0}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [no-thrash]
    function: [scaleUpUntaint]
    why: use is the requests of all pods over the capacity of the untainted nodes
