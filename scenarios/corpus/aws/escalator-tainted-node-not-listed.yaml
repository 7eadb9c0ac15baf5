version: 1
description: >
  Three empty nodes are tainted, and the group stops listing the first. Escalator no longer exits over
  that, but each batch of deletions still ends there, so the other two stay.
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
  # With this seed, builds-1 comes first in Escalator's list of nodes.
  - at: 30s
    detachServer: {node: builds-1}
assert:
  - finally: '!nodes["builds-0"].exists && !nodes["builds-2"].exists'
known:
  - autoscaler: escalator
    violates: [no-stale-marks]
    mayViolate: [assert]
    why: DeleteNodes returns at the first node that the group does not list
