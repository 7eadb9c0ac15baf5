description: While Karpenter is down, someone strips a busy Node of its finalizer and deletes it. The instance must not run on for nothing.
source: https://github.com/kubernetes-sigs/karpenter/issues/2072
tags: [incident]
cloud: aws
duration: 45m
groups:
  - {name: general, size: 1, instanceType: m5.xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
workloads:
  - {name: web, replicas: 1, cpu: 3}
autoscaler: {kind: karpenter}
timeline:
  - {at: 2m, restart: {for: 2m}}
  - {at: 3m, patch: {node: general-0, merge: {metadata: {finalizers: null}}}}
  - {at: 3m, deleteNode: {node: general-0}}
invariants:
  no-leak: {within: 30m}
  demand-met: {within: 30m}
known:
  - autoscaler: karpenter
    versions: ">=1.0.8"
    seenOn: [1.0.8, 1.14.0]
    violates: [no-leak]
    mayViolate: [demand-met]
    why: The claim is still registered and its instance is listed, so neither a timeout nor the collector takes it.
