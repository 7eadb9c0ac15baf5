description: >
  Flags keep 16 cores and 64 GiB in the cluster, which is four nodes. When seven fall idle together, three may go.
tags: [found]
cloud: aws
duration: 20m
groups:
  - {name: workers, size: 7, min: 1, max: 10}
autoscaler:
  args: ["--cores-total=16:1000", "--memory-total=64:1000"]
assert:
  - name: four nodes are left
    finally: groups.workers.target == 4
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [within-bounds, assert]
    function: [deleteNodesFromCloudProvider, deleteNodeFromCloudProvider]
    why: >
      calculateUsages in resourcequotas/usage.go still counts the nodes that are being deleted, so the next
      scan finds the same room above the minimum again.
