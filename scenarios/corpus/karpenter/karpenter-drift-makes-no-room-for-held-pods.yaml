description: >
  A node drifts under a terminationGracePeriod, with a do-not-disrupt pod on it. Another must be ready before that pod
  is ended. Upstream means to launch nothing for a pod that it cannot yet evict.
source: https://github.com/kubernetes-sigs/karpenter/issues/1928
tags: [documented]
cloud: aws
duration: 15m
groups:
  - {name: general, size: 1, instanceType: m5.xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      template:
        spec:
          terminationGracePeriod: 5m
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
workloads:
  - {name: web, replicas: 1, annotations: {karpenter.sh/do-not-disrupt: "true"}}
autoscaler: {kind: karpenter}
timeline:
  - {at: 2m, patch: {group: general, merge: {spec: {template: {metadata: {labels: {release: two}}}}}}}
known:
  - autoscaler: karpenter
    versions: ">=1.14.0"
    seenOn: [1.14.0]
    violates: [replace-before-delete]
    function: [waitOrTerminate]
    why: It plans only for the pods that it could evict now, so the others wait for a node once the period has run out.
