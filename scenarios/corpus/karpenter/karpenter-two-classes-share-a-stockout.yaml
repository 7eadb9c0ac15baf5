version: 2
description: Two classes, one of them in a single zone, share an instance type that runs out there. A claim that cannot launch must not halt the other pools.
source: https://github.com/aws/karpenter-provider-aws/issues/8909
tags: [incident]
cloud: aws
duration: 20m
objects:
  - apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: zonal}
    spec:
      subnetSelectorTerms: [{tags: {Name: private-us-east-1a}}]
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
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: zonal}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: zonal}
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
workloads:
  - {name: web, replicas: 0, cpu: 3, group: general}
  - {name: pinned, replicas: 0, cpu: 3, group: zonal}
  - {name: later, replicas: 0, cpu: 3, group: general}
autoscaler: {kind: karpenter}
timeline:
  - {at: 1m, stockout: {zone: a, instanceType: m5.xlarge}}
  - {at: 2m, scaleWorkload: {name: web, replicas: 1}}
  - {at: 2m, scaleWorkload: {name: pinned, replicas: 1}}
  - {at: 3m, scaleWorkload: {name: later, replicas: 1}}
invariants:
  demand-met: {within: 4m}
