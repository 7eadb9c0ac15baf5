description: >
  A new Node registers and never turns Ready. The pod that it was for must get another. Upstream means to leave such
  a node.
source: https://github.com/aws/karpenter-provider-aws/issues/6803
tags: [incident]
cloud: aws
duration: 70m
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
  - {name: web, replicas: 0, cpu: 3}
autoscaler: {kind: karpenter}
timeline:
  - {at: 1m, neverReady: {count: 1}}
  - {at: 2m, scaleWorkload: {name: web, replicas: 1}}
known:
  - autoscaler: karpenter
    versions: ">=1.0.8"
    seenOn: [1.0.8, 1.14.0]
    violates: [demand-met]
    why: No timeout covers initialization, and the node still counts as room. Upstream regards this as by design.
