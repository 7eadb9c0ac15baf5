description: The autoscaler dies just after it has tainted a node. Its next life must take the taint off, or delete the node.
cloud: digitalocean
duration: 1h
groups:
  - {name: workers, size: 2, min: 1, max: 6}
timeline:
  - {at: 1m, after: kube.nodes.update, restart: {}}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [no-stale-marks]
    why: It clears old taints only from the nodes of its groups, and does so before this provider has listed any.
