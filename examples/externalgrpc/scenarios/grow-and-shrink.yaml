description: Demand grows one pool and starts another from zero, past an API that fails and a server that never joins.
cloud: acme
duration: 80m
groups:
  - {name: workers, size: 2, min: 1, max: 6}
  - {name: batch, size: 0, min: 0, max: 3, taints: [{key: dedicated, value: batch, effect: NoSchedule}]}
workloads:
  - {name: web, replicas: 2, cpu: 3}
  - {name: jobs, replicas: 0, cpu: 3, group: batch, tolerations: [{key: dedicated, operator: Exists}]}
autoscaler:
  kind: cluster-autoscaler
  args: [--cloud-provider=externalgrpc, --cloud-config=grpc.yaml]
  files:
    grpc.yaml: "address: 127.0.0.1:8086"
public: [grpc.yaml]
alongside:
  - {name: provider, kind: command, ports: [8086]}
timeline:
  - at: 1m
    apiFault: {op: acme.SetSize, group: batch, effect: error, count: 1}
  - at: 1m
    neverJoin: {group: workers, count: 1}
  - at: 5m
    scaleWorkload: {name: web, replicas: 4}
  - at: 5m
    scaleWorkload: {name: jobs, replicas: 2}
  - at: 45m
    scaleWorkload: {name: web, replicas: 1}
  - at: 45m
    scaleWorkload: {name: jobs, replicas: 0}
assert:
  - eventually: groups.workers.ready == 4 && groups.batch.ready == 2
  - finally: groups.workers.servers == 1 && groups.batch.servers == 0
