description: >
  The control plane's Node is in no node group, and has only the role label control-plane, not master. The workers
  must still grow. It passes on 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/5751
tags: [incident]
cloud: magnum
duration: 20m
groups:
  - {name: workers, size: 2, min: 1, max: 5}
  - {name: control, size: 1, managed: false, labels: {node-role.kubernetes.io/control-plane: ""}}
workloads:
  - {name: web, replicas: 2, cpu: 3, group: workers}
timeline:
  - at: 0s
    patch: {node: control-0, merge: {spec: {providerID: "openstack:///5f0c1d6e-8a34-4b7e-9c21-0d3e7a6b4f10"}}}
  - at: 3m
    scaleWorkload: {name: web, replicas: 3}
invariants:
  demand-met: {within: 10m}
catches:
  stops-at-stranger: [demand-met]
known:
  - autoscaler: cluster-autoscaler
    versions: "1.24.2"
    seenOn: [1.24.2]
    violates: [demand-met]
    why: NodeGroupForNode passes over the label master only, and fails on the rest
