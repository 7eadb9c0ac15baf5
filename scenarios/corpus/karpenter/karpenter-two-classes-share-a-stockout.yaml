description: >
  Two classes, one of them in a single zone, share an instance type that runs out there. Both must hear of that, and
  the other pool must go on. Unlike the report's, its claim does not stick.
source: https://github.com/aws/karpenter-provider-aws/issues/8909
tags: [incident]
cloud: aws
duration: 10m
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
  call-budget: {op: kube.nodeclaims.create, calls: 10, within: 3m}
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    seenOn: [1.14.0]
    violates: [call-budget]
    why: The first class to refresh its offerings hides the stockout from the other, which claims the same offering every 10 s.
