version: 2
description: A static pool meets a lasting stockout. Its attempts must slow down, and a healthy pool must still grow.
source: https://github.com/kubernetes-sigs/karpenter/issues/3198
tags: [incident]
cloud: aws
duration: 15m
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: fixed}
    spec:
      replicas: 5
      disruption: {consolidateAfter: Never}
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [r5.xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
workloads:
  - {name: web, replicas: 0, cpu: 3, group: general}
autoscaler: {kind: karpenter, env: {FEATURE_GATES: StaticCapacity=true}}
timeline:
  - {at: 0s, stockout: {instanceType: r5.xlarge}}
  - {at: 2m, scaleWorkload: {name: web, replicas: 1}}
invariants:
  call-budget: {op: kube.nodeclaims.create, calls: 100, within: 10m}
  demand-met: {within: 10m}
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    violates: [call-budget]
    mayViolate: [demand-met]
    why: It creates and deletes the claims of a static pool with no back-off.
