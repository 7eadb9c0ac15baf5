description: >
  The autoscaler restarts while Heat is slow to delete a member. That member's Node is still there, but refs_map has
  already dropped it. New demand must be met all the same. That Heat drops it so soon is not verified.
tags: [unverified]
cloud: magnum
duration: 50m
groups:
  - {name: workers, size: 3, min: 1, max: 6}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 1m
    holdDeletion: {node: workers-2, for: 45m}
  - at: 15m
    restart: {}
  - at: 20m
    scaleWorkload: {name: web, replicas: 4}
assert:
  - name: the new pods run within a quarter of an hour
    eventually: workloads.web.running == 4
    until: 35m
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    why: a Node that is in no refs_map ends every loop, until that Node has gone
