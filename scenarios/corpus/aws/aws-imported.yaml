# Imported by simrun init. How it differs from the cluster:
#  - boot times and prices are in no dump; set bootTime and price
#  - flags that may hold a secret or an address are dropped: --grpc-expander-cert
#  - flags that take a value from the environment are dropped: --max-nodes-total
#  - groups that have no node are left out, since nothing tells what one would be like: eks-arm-5ec7a1b2
#  - jobs never finish, unless you give them runFor: ml/jobs
#  - maxUnavailable becomes a minAvailable for the present replicas: shop/web
#  - objects of these kinds are not read: Secret
#  - volumes no longer tie pods to a zone: shop/db
description: A small EKS cluster, as simrun init imports it, loses two of its three spot nodes.
tags: [guide]
cloud: aws
duration: 2h
groups:
  - {name: gpu, size: 1, max: 4, cpu: 3920m, memory: 14703Mi, taints: [{key: nvidia.com/gpu, value: "true", effect: NoSchedule}], resources: {nvidia.com/gpu: 1, pods: 58}, instanceType: g4dn.xlarge, cloudTags: {k8s.io/cluster-autoscaler/enabled: "true", k8s.io/cluster-autoscaler/prod: "true"}}
  - {name: memory, size: 1, min: 1, max: 3, zone: b, cpu: 3920m, memory: 30745Mi, labels: {simrun/set-1: "true"}, resources: {pods: 58}, instanceType: r5.xlarge, cloudTags: {k8s.io/cluster-autoscaler/enabled: "true", k8s.io/cluster-autoscaler/prod: "true"}}
  - {name: on-demand, size: 1, min: 1, max: 12, cpu: 3920m, memory: 14499Mi, labels: {simrun/set-1: "true", tier: general}, resources: {pods: 58}, instanceType: m5.xlarge, cloudTags: {k8s.io/cluster-autoscaler/enabled: "true", k8s.io/cluster-autoscaler/prod: "true"}}
  - {name: spot, size: 3, min: 3, max: 30, zones: [a, b, c], cpu: 3920m, memory: 14499Mi, labels: {tier: general}, resources: {pods: 58}, instanceType: m5.xlarge, spot: true, cloudTags: {k8s.io/cluster-autoscaler/enabled: "true", k8s.io/cluster-autoscaler/prod: "true"}}
workloads:
  - {name: aws-node, cpu: 50m, memory: 0, tolerations: [{operator: Exists}], daemonSet: true, priority: 2000001000}
  - {name: nvidia-plugin, cpu: 10m, memory: 20Mi, group: gpu, tolerations: [{operator: Exists}], daemonSet: true, priority: 2000001000}
  - {name: jobs, replicas: 2, cpu: 2, memory: 8Gi, tolerations: [{key: nvidia.com/gpu, operator: Exists}], resources: {nvidia.com/gpu: 1}, startOn: {gpu: 1}}
  - {name: bare-pods, replicas: 1, cpu: 100m, memory: 64Mi, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}, startOn: {on-demand: 1}}
  - {name: db, replicas: 1, cpu: 3, memory: 20Gi, nodeSelector: {simrun/set-1: "true"}, priority: 1000, startOn: {memory: 1}}
  - {name: web, replicas: 4, cpu: 2, memory: 2Gi, minAvailable: 3, nodeSelector: {tier: general}, spread: 1, startOn: {on-demand: 1, spot: 3}}
objects:
  - kind: ConfigMap
    metadata:
      name: cluster-autoscaler-priority-expander
    data:
      priorities: |
        50:
          - .*spot.*
        10:
          - .*
autoscaler:
  args:
    - --expander=priority
    - --balance-similar-node-groups
    - --scale-down-unneeded-time=20m
    - --node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/prod
timeline:
  - at: 10m
    reclaim: {group: spot, node: oldest, count: 2}
assert:
  - finally: workloads.web.running == 4 && workloads.db.running == 1 && workloads.jobs.running == 2
