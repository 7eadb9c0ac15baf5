description: An instance is lost under a pod whose budget allows no eviction. There is nothing left to drain, so its Node and claim must go.
source: https://github.com/aws/karpenter-provider-aws/issues/9479
tags: [reported]
cloud: aws
duration: 20m
groups:
  - {name: general, size: 1, instanceType: m5.xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: Never}
workloads:
  - {name: web, replicas: 1, minAvailable: 100%}
autoscaler: {kind: karpenter}
timeline:
  - {at: 5m, deleteServer: {node: general-0}}
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    seenOn: [1.14.0]
    violates: [deletion-finishes]
    why: It goes on trying to evict the pod from an instance that has gone, as in karpenter-instance-gone-mid-drain.
