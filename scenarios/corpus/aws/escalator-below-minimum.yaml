description: The group has three nodes and min_nodes is five. Escalator gives up on it in every scan, even when pods wait.
source: https://github.com/atlassian/escalator/issues/52
tags: [incident]
cloud: aws
duration: 30m
groups:
  - {name: builds, size: 3, min: 1, max: 10}
workloads:
  - {name: agents, replicas: 14, group: builds}
autoscaler:
  kind: escalator
  config:
    node_groups:
      - {name: builds, min_nodes: 5, max_nodes: 10}
invariants:
  demand-met: {within: 15m}
  minimum-restored: {within: 15m}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [minimum-restored, demand-met]
    logged: [less than minimum of]
    why: scaleNodeGroup returns early while there are fewer nodes than min_nodes
