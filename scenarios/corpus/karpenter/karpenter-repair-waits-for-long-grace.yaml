description: >
  The kubelet dies under a pod with a week of grace. Repair must remove the node soon after its 30 minutes. 1.0.8
  has no repair. It passes on 1.14.0.
source: https://github.com/kubernetes-sigs/karpenter/issues/2316
tags: [incident]
cloud: aws
duration: 50m
groups:
  - {name: general, size: 5, instanceType: m5.xlarge}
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
  - {name: web, replicas: 5, cpu: 3, gracePeriod: 7d}
autoscaler: {kind: karpenter, env: {FEATURE_GATES: NodeRepair=true}}
timeline:
  - {at: 1m, stopNode: {node: general-0}}
assert:
  - eventually: '!nodes["general-0"].exists'
    until: 40m
