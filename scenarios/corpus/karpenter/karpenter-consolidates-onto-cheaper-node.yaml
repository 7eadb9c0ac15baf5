description: Demand falls, so half-empty nodes are replaced by cheaper ones. Then the pool drifts, and a node is taken back.
tags: [smoke]
cloud: aws
duration: 45m
groups:
  - {name: general, size: 2, instanceType: m5.4xlarge}
objects:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general}
    spec:
      limits: {cpu: 64}
      disruption: {consolidateAfter: 2m, budgets: [{nodes: "1"}]}
      template:
        spec:
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge, m5.2xlarge, m5.4xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
workloads:
  - {name: web, replicas: 10, cpu: 3, maxUnavailable: 1}
autoscaler: {kind: karpenter, env: {INTERRUPTION_QUEUE: interruptions}}
timeline:
  - {at: 3m, scaleWorkload: {name: web, replicas: 2}}
  - {at: 20m, patch: {group: general, merge: {spec: {template: {metadata: {labels: {release: two}}}}}}}
  - {at: 35m, reclaim: {node: oldest}}
goals: {no-churn: {times: 4}}
assert:
  - always: workloads.web.ready >= 1
    until: 35m
  - finally: workloads.web.ready == 2
