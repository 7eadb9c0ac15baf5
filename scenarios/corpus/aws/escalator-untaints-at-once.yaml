description: Five of nine nodes are tainted when demand rises by three nodes' worth. One scan must untaint enough of them.
source: https://github.com/atlassian/escalator/issues/107
tags: [incident]
cloud: aws
duration: 20m
groups:
  - {name: builds, size: 9, min: 4, max: 10}
workloads:
  - {name: agents, replicas: 0, group: builds}
autoscaler:
  kind: escalator
  config:
    node_groups:
      - {name: builds, fast_node_removal_rate: 5, soft_delete_grace_period: 10m, hard_delete_grace_period: 15m}
timeline:
  - at: 4m30s
    scaleWorkload: {name: agents, replicas: 19}
assert:
  - {finally: groups.builds.marked == 5, until: 4m}
  - {finally: groups.builds.schedulable == 7 && workloads.agents.pending == 0, until: 5m30s}
  - always: groups.builds.launched == 0
