description: >
  A node from outside AWS is in the cluster, with a provider id of another form. The group must still grow. It
  passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/8045
tags: [incident]
cloud: aws
duration: 20m
groups:
  - {name: workers, size: 2, min: 1, max: 5}
  - {name: on-premises, size: 1, managed: false}
workloads:
  - {name: web, replicas: 2, cpu: 3, group: workers}
timeline:
  - at: 1m
    patch: {node: on-premises-0, merge: {spec: {providerID: "eks-hybrid:///us-east-1/simrun/mi-0123456789abcdef0"}}}
  - at: 3m
    scaleWorkload: {name: web, replicas: 3}
invariants:
  demand-met: {within: 10m}
known:
  - autoscaler: cluster-autoscaler
    versions: "1.24.2 || 1.29.5"
    seenOn: [1.24.2, 1.29.5]
    violates: [demand-met]
    why: NodeGroupForNode fails on the provider id, which ends every loop
