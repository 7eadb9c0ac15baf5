name: below-minimum
description: One listing of servers fails, just after a deletion. The last node then goes too, though the minimum is one.
cloud: hetzner
duration: 15m
groups:
  - {name: workers, zone: fsn1, size: 2, min: 1, max: 6}
timeline:
  - after: hetzner.servers.delete
    apiFault: {op: hetzner.servers.list, effect: error, count: 1}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [within-bounds]
    function: [DeleteNodes]
    why: The failed listing leaves the old one in the cache, and resetTargetSize counts that, so the deletion is forgotten.
---
name: above-maximum
description: One listing of servers fails, just after two launches. Two more follow, though the maximum is reached.
cloud: hetzner
duration: 15m
groups:
  - {name: workers, zone: fsn1, size: 1, min: 1, max: 3}
workloads:
  - {name: web, replicas: 1, cpu: 3}
timeline:
  - at: 5m
    scaleWorkload: {name: web, replicas: 3}
  - after: hetzner.servers.poweron
    apiFault: {op: hetzner.servers.list, effect: error, count: 1}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [within-bounds]
    function: [createServer]
    why: The failed listing leaves the old one in the cache, and resetTargetSize counts that, so the launches are forgotten.
