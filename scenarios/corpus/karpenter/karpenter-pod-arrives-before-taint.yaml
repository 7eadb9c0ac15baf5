description: Writes to the API are throttled while an empty node is being consolidated, and a do-not-disrupt pod lands on it. The node must be kept.
source: https://github.com/kubernetes-sigs/karpenter/issues/3185
tags: [incident]
cloud: aws
duration: 15m
groups:
  - {name: general, size: 1, instanceType: m5.xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: 2m}
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
workloads:
  - {name: web, replicas: 1}
  - {name: job, replicas: 0, annotations: {karpenter.sh/do-not-disrupt: "true"}}
autoscaler: {kind: karpenter}
timeline:
  - {at: 1m, scaleWorkload: {name: web, replicas: 0}}
  - {at: 2m, before: kube.nodes.patch, apiFault: {op: kube.nodes.patch, effect: throttle, count: 3}}
  - {at: 2m, before: kube.nodes.patch, scaleWorkload: {name: job, replicas: 1}}
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    seenOn: [1.14.0]
    violates: [opt-outs-respected, replace-before-delete]
    function: [waitOrTerminate]
    why: Nothing looks at the node again between its taint and the deletion of its claim.
