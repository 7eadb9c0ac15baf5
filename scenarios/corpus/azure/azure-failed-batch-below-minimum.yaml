description: >
  An operator grows a set to just above its minimum during a stockout, so that three VMs fail. Cleaning them up must
  not take the set below its minimum. A comment in ScaleSet.DeleteNodes owns to it.
tags: [documented]
cloud: azure
duration: 15m
groups:
  - {name: workers, size: 4, min: 4, max: 10}
workloads:
  - {name: web, replicas: 2, cpu: 3}
autoscaler:
  env: {AZURE_ENABLE_FAST_DELETE_ON_FAILED_PROVISIONING: "true"}
timeline:
  - at: 2m
    deleteServer: {node: oldest, count: 2}
  - at: 2m
    stockout: {group: workers, for: 1m}
  - at: 2m1s
    resize: {group: workers, size: 5}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.29.5, 1.36.1]
    violates: [within-bounds]
    function: [deleteCreatedNodesWithErrors]
    why: it checks the size before a batch against the minimum, and not the size after it
