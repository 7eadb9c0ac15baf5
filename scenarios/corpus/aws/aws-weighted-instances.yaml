description: >
  A group has a desired capacity of 4, made of two small servers and one that counts double. A pod that fits none of
  them must get one more, and the group must then be left alone. In the report growth stops, and here a busy node is
  ended.
source: https://github.com/kubernetes/autoscaler/issues/4851
tags: [incident]
cloud: aws
duration: 30m
groups:
  - name: mixed
    size: 4
    min: 1
    mixedInstances: [{instanceType: m5.xlarge}, {instanceType: m5.2xlarge, weight: 2}]
workloads:
  - {name: web, replicas: 4, cpu: 3500m}
timeline:
  - {at: 2m, scaleWorkload: {name: web, replicas: 5}}
assert:
  - name: the pod gets a node
    eventually: workloads.web.ready == 5
    until: 10m
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [intended-count, only-chosen-victims]
    function: [removeOldUnregisteredNodes]
    avoid: give every instance type of a group the weight 1
    why: >
      createPlaceholdersForDesiredNonStartedInstances in cloudprovider/aws/auto_scaling_groups.go takes the
      desired capacity for a count of instances. It gives up on one that will never come, and loses a busy node.
