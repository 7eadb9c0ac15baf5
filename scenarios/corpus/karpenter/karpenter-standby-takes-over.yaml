description: >
  Karpenter's leader can no longer renew its lease, and must stop. Its standby takes over and serves the pods. Then
  that one is killed, and the first serves the next.
cloud: aws
duration: 13m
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
  - {name: web, replicas: 1, cpu: 3}
autoscaler: {kind: karpenter, replicas: 2}
timeline:
  - {at: 2m, apiFault: {op: kube.leases.write, program: leader, for: 3m}}
  - {at: 2m20s, scaleWorkload: {name: web, replicas: 2}}
  - {at: 7m, restart: {for: 1h}}
  - {at: 8m, scaleWorkload: {name: web, replicas: 3}}
assert:
  - {finally: workloads.web.ready == 2, until: 7m}
  - finally: workloads.web.ready == 3 && groups.general.launched == 2
