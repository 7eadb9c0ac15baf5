description: One lightly loaded node at the minimum. Unless max_node_age is set, it is never replaced.
source: https://github.com/atlassian/escalator/issues/239
tags: [incident]
cloud: aws
duration: 3h
groups:
  - {name: builds, size: 1, min: 1, max: 5}
workloads:
  - {name: agents, replicas: 1, group: builds}
autoscaler: {kind: escalator, config: {node_groups: [{name: builds}]}}
invariants:
  max-node-age: {age: 2h}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [max-node-age]
    why: rotation is off unless max_node_age is set
---
name: escalator-age-one-node-rotates
description: With max_node_age it adds one node, removes the oldest, and ends at the first size.
source: https://github.com/atlassian/escalator/issues/239
tags: [incident]
cloud: aws
duration: 3h
groups:
  - {name: builds, size: 1, min: 1, max: 5}
workloads:
  - {name: agents, replicas: 1, group: builds}
autoscaler:
  kind: escalator
  config:
    node_groups:
      - {name: builds, max_node_age: 3h}
assert:
  - finally: groups.builds.launched == 1 && groups.builds.removed == 1 && groups.builds.target == 1
