description: >
  Four nodes are nearly idle. One has a pod whose budget allows no eviction, one a pod that has opted out, and one
  has opted out itself. Only the fourth may go.
tags: [baseline]
cloud: aws
duration: 40m
groups:
  - {name: workers, size: 4, min: 1, max: 6}
workloads:
  - {name: ledger, replicas: 1, cpu: 400m, minAvailable: 1}
  - {name: export, replicas: 1, cpu: 300m, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: cache, replicas: 1, cpu: 250m}
  - {name: web, replicas: 1, cpu: 200m}
timeline:
  - at: 1m
    patch: {node: workers-2, merge: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}}}
assert:
  - finally: groups.workers.target == 3 && !nodes["workers-3"].exists
catches:
  deletes-pods: [budgets-respected]
  evicts-unmarked: [no-needless-disruption]
  ignores-opt-outs: [opt-outs-respected]
