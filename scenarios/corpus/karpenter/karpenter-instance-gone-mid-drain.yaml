description: EC2 takes a spot instance while a pod is using its hour of grace. The Node and the claim must go soon after.
source: https://github.com/aws/karpenter-provider-aws/issues/9479
tags: [incident]
cloud: aws
duration: 25m
groups:
  - {name: general, size: 1, instanceType: m5.xlarge, spot: true}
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
  - {name: worker, replicas: 1, stopTime: 1h}
autoscaler: {kind: karpenter, env: {INTERRUPTION_QUEUE: interruptions}}
timeline:
  - {at: 5m, reclaim: {node: general-0}}
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    seenOn: [1.14.0]
    violates: [deletion-finishes]
    why: A cache that never expires still shows the instance, so the drain goes on.
