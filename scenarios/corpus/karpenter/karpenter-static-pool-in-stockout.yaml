description: A static pool meets a lasting stockout. Its attempts must slow down.
source: https://github.com/kubernetes-sigs/karpenter/issues/3198
tags: [incident]
cloud: aws
duration: 1m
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
autoscaler: {kind: karpenter, env: {FEATURE_GATES: StaticCapacity=true}}
timeline:
  - {at: 0s, stockout: {instanceType: r5.xlarge}}
invariants:
  call-budget: {op: kube.nodeclaims.create, calls: 100, within: 1m}
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    seenOn: [1.14.0]
    violates: [call-budget]
    why: It creates and deletes the claims of a static pool with no back-off.
