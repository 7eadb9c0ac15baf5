description: >
  min_nodes is below the Auto Scaling group's minimum. Escalator taints every idle node, then cannot delete them all
  without passing that minimum, and so deletes none. Its list of gotchas warns of that.
tags: [documented]
cloud: aws
duration: 45m
groups:
  - {name: builds, size: 4, min: 1}
autoscaler:
  kind: escalator
  config:
    node_groups:
      - {name: builds, min_nodes: 0, max_nodes: 10}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [no-stale-marks]
    logged: [terminating nodes will breach minimum node size]
    why: scaleDownTaint in pkg/controller/scale_down.go checks the cloud's minimum without the nodes that are already tainted
