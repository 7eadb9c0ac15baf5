description: >
  A pod selects a label that the nodes of an empty group have, but that no tag of the group names. Nothing
  grows, and the verdict must name the missing tag.
source: https://github.com/kubernetes/autoscaler/issues/4893
tags: [incident]
cloud: aws
duration: 70m
groups:
  - {name: base, size: 1, min: 1}
  - {name: batch, size: 0, labels: {team: data}, template: {}}
workloads:
  - {name: report, replicas: 0, nodeSelector: {team: data}}
autoscaler: {args: [--scan-interval=1m]}
timeline:
  - {at: 2m, scaleWorkload: {name: report, replicas: 1}}
known:
  - autoscaler: reference
    violates: [demand-met]
    group: batch
    why: This is a mistake in the group's tags, which no autoscaler can see past.
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [demand-met]
    group: batch
    why: >
      This is a mistake in the group's tags. buildNodeFromTemplate in cloudprovider/aws/aws_manager.go has
      nothing else to learn an empty group's labels from.
