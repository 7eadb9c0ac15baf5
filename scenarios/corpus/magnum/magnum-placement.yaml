description: >
  No fault at all. Each workload needs something else of a new node: a label, a zone of its own, a GPU, or the place
  of a pod with a lower priority. The autoscaler must grow just the groups that have it. It passes on 1.36.1.
tags: [baseline, reported]
cloud: magnum
duration: 1h
groups:
  - &general {name: pool-a, zone: a, size: 1, min: 1, labels: {tier: general}, cloudTags: &tags {role: shop}}
  - {<<: *general, name: pool-b, zone: b}
  - {name: pool-big, size: 0, cpu: 7910m, memory: 29Gi, instanceType: m1.large, labels: {tier: big}, cloudTags: *tags}
  - {name: pool-gpu, size: 1, instanceType: g1.medium, labels: {tier: gpu}, resources: {nvidia.com/gpu: 2}, cloudTags: *tags}
workloads:
  - {name: headroom, replicas: 2, cpu: 3, priority: -1, nodeSelector: {tier: general}}
  - {name: web, replicas: 0, cpu: 3, spread: true, nodeSelector: {tier: general}}
  - {name: database, replicas: 0, cpu: 7800m, memory: 28Gi, nodeSelector: {tier: big}}
  - {name: training, replicas: 2, cpu: 100m, resources: {nvidia.com/gpu: 1}}
autoscaler:
  args: ["--node-group-auto-discovery=magnum:role=shop"]
timeline:
  - {at: 5m, scaleWorkload: {name: web, replicas: 2}}
  - {at: 15m, scaleWorkload: {name: headroom, replicas: 0}}
  - {at: 16m, scaleWorkload: {name: web, replicas: 6}}
  - {at: 20m, scaleWorkload: {name: database, replicas: 1}}
  - {at: 25m, scaleWorkload: {name: training, replicas: 4}}
assert:
  - name: preemption needs no new node
    finally: workloads.web.running == 2 && workloads.headroom.pending == 2
    until: 5m30s
  - finally: workloads.all(w, workloads[w].pending == 0)
  - finally: groups["pool-a"].ready == 3 && groups["pool-b"].ready == 3
  - finally: groups["pool-big"].launched == 1 && groups["pool-gpu"].ready == 2
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29 <1.30"
    seenOn: [1.29.5]
    violates: [assert]
    why: it has no template for an empty Magnum group, and while one exists it fails to grow any group
