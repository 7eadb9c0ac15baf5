description: Demand grows one pool and starts another from zero. Then it falls, and both shrink.
cloud: hetzner
duration: 1h
groups:
  - {name: workers, zone: fsn1, instanceType: ccx23, size: 2, min: 1, max: 6}
  - {name: batch, zone: nbg1, size: 0, min: 0, max: 3, taints: [{key: dedicated, value: batch, effect: NoSchedule}]}
workloads:
  - {name: web, replicas: 2, cpu: 3}
  - {name: jobs, replicas: 0, cpu: 3, group: batch, tolerations: [{key: dedicated, operator: Exists}]}
timeline:
  - at: 5m
    scaleWorkload: {name: web, replicas: 4}
  - at: 5m
    scaleWorkload: {name: jobs, replicas: 2}
  - at: 20m
    scaleWorkload: {name: web, replicas: 1}
  - at: 20m
    scaleWorkload: {name: jobs, replicas: 0}
assert:
  - eventually: groups.workers.ready == 4 && groups.batch.ready == 2
  - finally: groups.workers.servers == 1 && groups.batch.servers == 0
