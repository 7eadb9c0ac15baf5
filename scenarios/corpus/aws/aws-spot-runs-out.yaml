description: >
  Spot and on-demand groups in three zones, found by their tags, with spot first in the priority
  expander, and a GPU group at zero. Spot runs out just before the next peak, so on-demand must take over.
tags: [guide]
cloud: aws
duration: 2h30m
groups:
  - &spot {name: spot-a, zone: a, size: 1, max: 6, instanceType: m5.xlarge, spot: true, price: 0.07,
           cloudTags: &tags {k8s.io/cluster-autoscaler/prod: owned}}
  - {<<: *spot, name: spot-b, zone: b}
  - {<<: *spot, name: spot-c, zone: c}
  - &demand {name: demand-a, zone: a, size: 0, max: 6, instanceType: m5.xlarge, price: 0.19, cloudTags: *tags}
  - {<<: *demand, name: demand-b, zone: b}
  - {<<: *demand, name: demand-c, zone: c}
  - {name: gpu, size: 0, max: 2, instanceType: g4dn.xlarge, price: 0.53, cloudTags: *tags,
     resources: {nvidia.com/gpu: 1}, taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
workloads:
  - {name: web, replicas: 6, cpu: 1800m, spread: true}
  - {name: training, replicas: 0, runFor: 20m, resources: {nvidia.com/gpu: 1},
     tolerations: [{key: nvidia.com/gpu, operator: Exists}]}
objects:
  - kind: ConfigMap
    metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system}
    data:
      priorities: |
        50: [spot-.*]
        10: [.*]
autoscaler:
  args:
    - --node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/prod
    - --expander=priority
    - --balance-similar-node-groups
timeline:
  - {at: 5m, scaleWorkload: {name: web, replicas: 12}}
  - {at: 10m, scaleWorkload: {name: training, replicas: 2}}
  - {at: 25m, stockout: {group: spot-a}}
  - {at: 25m, stockout: {group: spot-b}}
  - {at: 25m, stockout: {group: spot-c}}
  - {at: 30m, scaleWorkload: {name: web, replicas: 18}}
assert:
  - name: spot comes first
    finally: workloads.web.running == 12 && groups.all(g, !g.startsWith("demand") || groups[g].launched == 0)
    until: 25m
  - name: on-demand takes over in every zone
    finally: workloads.web.running == 18 && groups.all(g, !g.startsWith("demand") || groups[g].ready >= 1)
  - name: the GPUs come and go
    finally: groups.gpu.launched == 2 && groups.gpu.servers == 0
