description: >
  Three empty nodes are tainted, and the group stops listing one. Escalator no longer exits over
  that, but each batch of deletions still ends at that node, which stays tainted.
source: https://github.com/atlassian/escalator/issues/110
tags: [incident]
cloud: aws
duration: 1h
groups:
  - {name: builds, size: 4, min: 0, max: 10}
autoscaler:
  kind: escalator
  config:
    node_groups:
      - {name: builds, min_nodes: 1, max_nodes: 10, fast_node_removal_rate: 3}
timeline:
  - at: 30s
    detachServer: {node: builds-1}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [no-stale-marks]
    logged: [Node not in node group during scale down]
    why: DeleteNodes returns at the first node that the group does not list
