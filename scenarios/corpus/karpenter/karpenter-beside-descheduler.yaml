description: >
  The descheduler renews old pods, as far as their budget allows, while Karpenter adds a node. Karpenter is not
  blamed for those evictions.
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
          requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.xlarge]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
workloads:
  - {name: web, replicas: 3, cpu: 1, maxUnavailable: 1}
autoscaler: {kind: karpenter}
alongside:
  - kind: descheduler
    args: [--policy-config-file=/policy-dir/policy.yaml, --descheduling-interval=1m]
    files:
      /policy-dir/policy.yaml: |
        apiVersion: descheduler/v1alpha2
        kind: DeschedulerPolicy
        profiles:
          - name: renew
            pluginConfig: [{name: PodLifeTime, args: {maxPodLifeTimeSeconds: 420}}]
            plugins: {deschedule: {enabled: [PodLifeTime]}}
timeline:
  - {at: 3m, scaleWorkload: {name: web, replicas: 5}}
assert:
  - always: workloads.web.ready >= 2
  - finally: workloads.web.evicted >= 3 && groups.general.ready == 2
