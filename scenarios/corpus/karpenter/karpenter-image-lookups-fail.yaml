description: >
  As Karpenter starts again, three of its five look-ups of the images behind an alias fail. It must not panic over
  the two that are left.
source: https://github.com/aws/karpenter-provider-aws/pull/4128
tags: [reported]
cloud: aws
duration: 8m
groups:
  - {name: general, size: 2, instanceType: m5.xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
workloads:
  - {name: web, replicas: 2, cpu: 3, maxUnavailable: 1}
autoscaler: {kind: karpenter}
timeline:
  - {at: 2m, restart: {}}
  - {at: 2m, apiFault: {op: aws.GetParameter, count: 9}} # Each is tried three times.
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    seenOn: [1.14.0]
    violates: [no-crash]
    function: [validateCreateLaunchTemplateAuthorization]
    why: >
      A failed look-up is passed over, as is meant. No instance type then suits the images, and the class's validation
      takes the first of none.
