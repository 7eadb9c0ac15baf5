description: >
  An agent removes a start-up taint before Karpenter has registered the Node. The taint must stay off. It passes on
  1.14.0.
source: https://github.com/kubernetes-sigs/karpenter/issues/1772
tags: [incident]
cloud: aws
duration: 30m
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          startupTaints: [{key: example.com/agent-not-ready, effect: NoSchedule}]
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
workloads:
  - {name: web, replicas: 0, cpu: 3}
autoscaler: {kind: karpenter}
timeline:
  - {at: 1m, scaleWorkload: {name: web, replicas: 1}}
  - {at: 2m, restart: {for: 2m}}
invariants:
  demand-met: {within: 15m}
known:
  - autoscaler: karpenter
    versions: "1.0.8"
    seenOn: [1.0.8]
    violates: [demand-met]
    why: registration puts back a start-up taint
