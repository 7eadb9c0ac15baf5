name: idle
description: Three idle nodes shrink to the minimum of one.
cloud: hetzner
duration: 15m
groups:
  - {name: workers, zone: fsn1, size: 3, min: 1, max: 6}
assert:
  - finally: groups.workers.servers == 1
---
name: idle-if-deleting-were-listed
description: The same nodes shrink to none on a cloud that lists a server until it is gone. Hetzner says that it does not.
cloud: hetzner
duration: 15m
model: {hetzner.listsDeleting: true}
groups:
  - {name: workers, zone: fsn1, size: 3, min: 1, max: 6}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [within-bounds]
    why: resetTargetSize counts every listed server. That is a bug only under this switch.
