description: >
  A group spans three zones and its pods need one of them. cluster-autoscaler takes one node for the
  likeness of all, so it adds nodes that land elsewhere, removes them as idle, and adds them again.
tags: [documented]
cloud: aws
duration: 35m
groups:
  - {name: pool-a, size: 2, max: 6, zones: [a, b, c]}
workloads:
  - {name: web, replicas: 5, cpu: 2, zone: b}
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [no-thrash]
    function: [deleteNodesFromCloudProvider, deleteNodeFromCloudProvider, IncreaseSize]
    avoid: one group for each zone, with --balance-similar-node-groups
    why: Process in processors/nodeinfosprovider/mixed_nodeinfos_processor.go keeps one template, and so one zone, for each group
