description: A claim is created, refused by EC2 and deleted before the answer to its creation arrives. Another pool must still grow.
source: https://github.com/kubernetes-sigs/karpenter/issues/3176
tags: [incident]
cloud: aws
duration: 35m
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: scarce}
    spec:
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
  - {name: cache, replicas: 0, cpu: 3, group: scarce}
  - {name: web, replicas: 0, cpu: 3, group: general}
autoscaler: {kind: karpenter}
timeline:
  - {at: 1m, stockout: {instanceType: r5.xlarge}}
  - {at: 1m, apiFault: {op: kube.nodeclaims.create, effect: delay, delay: 10s, count: 1}}
  - {at: 2m, scaleWorkload: {name: cache, replicas: 1}}
  - {at: 5m, scaleWorkload: {name: web, replicas: 1}}
invariants:
  demand-met: {within: 20m}
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    seenOn: [1.14.0]
    violates: [demand-met]
    group: general
    logged: [cluster is waiting on sync]
    why: The late answer puts the deleted claim back into its memory as unlaunched, which stops all provisioning.
