description: >
  A node expires under a do-not-disrupt pod. No replacement may be launched for a pod that cannot move. It passes on
  1.14.0.
source: https://github.com/kubernetes-sigs/karpenter/issues/1928
tags: [incident]
cloud: aws
duration: 20m
groups:
  - {name: general, size: 1, instanceType: m5.xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      disruption: {consolidateAfter: Never}
      template:
        spec:
          expireAfter: 65m
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
workloads:
  - {name: job, replicas: 1, cpu: 3, annotations: {karpenter.sh/do-not-disrupt: "true"}}
autoscaler: {kind: karpenter}
assert:
  - eventually: nodes["general-0"].marked
  - name: no spare node
    always: groups.general.launched == 0
known:
  - autoscaler: karpenter
    versions: "1.0.8"
    seenOn: [1.0.8]
    violates: [assert]
    why: a spare node is launched for a pod that cannot move
