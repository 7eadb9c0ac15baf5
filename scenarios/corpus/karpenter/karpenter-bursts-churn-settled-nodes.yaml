description: >
  Small bursts each add a nearly empty node. The pods of full, settled nodes must not be moved onto it. It passes on
  1.14.0.
source: https://github.com/aws/karpenter-provider-aws/issues/7146
tags: [incident]
cloud: aws
duration: 50m
groups:
  - {name: general, size: 3, instanceType: m5.xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: 10m}
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
workloads:
  - {name: web, replicas: 3, cpu: 2500m}
  - {name: burst, replicas: 0, cpu: 1500m}
autoscaler: {kind: karpenter}
timeline:
  - {at: 15m, scaleWorkload: {name: burst, replicas: 1}}
  - {at: 20m, scaleWorkload: {name: burst, replicas: 0}}
assert:
  - name: settled pods stay put
    always: workloads.web.evicted == 0
  - finally: groups.general.servers == 3
known:
  - autoscaler: karpenter
    versions: "1.0.8"
    seenOn: [1.0.8]
    violates: [assert]
    why: a settled node is drained onto a new one
