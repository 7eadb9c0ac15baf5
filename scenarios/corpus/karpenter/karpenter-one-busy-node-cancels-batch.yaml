description: >
  Short jobs keep one of ten empty nodes busy at each recheck. The untouched nodes must go. It has not been seen to
  fail. It passes on 1.0.8 and 1.14.0.
source: https://github.com/kubernetes-sigs/karpenter/issues/2206
tags: [incident]
cloud: aws
duration: 15m
groups:
  - {name: general, size: 10, instanceType: m5.xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: 0s, consolidationPolicy: WhenEmpty, budgets: [{nodes: 100%}]}
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
workloads:
  - {name: job, replicas: 0, startTime: 0s, stopTime: 0s}
autoscaler: {kind: karpenter}
timeline:
  - {at: 3s, repeat: {every: 7s}, scaleWorkload: {name: job, replicas: 1}}
  - {at: 5s, repeat: {every: 7s}, scaleWorkload: {name: job, replicas: 0}, optional: true}
invariants:
  no-surplus: {within: 10m}
