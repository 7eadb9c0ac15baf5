description: >
  A group at its minimum loses a server. The flags ask for the dead Machine to be removed even so, and for the
  minimum to be restored. 1.29.5 lacks the flag.
source: https://github.com/kubernetes/autoscaler/pull/10059
tags: [incident]
cloud: clusterapi
duration: 30m
groups:
  - {name: workers, size: 3, min: 3, max: 6}
autoscaler:
  args: [--enforce-node-group-min-size, --force-delete-unregistered-nodes]
timeline:
  - at: 1m
    deleteServer: {node: workers-0}
assert:
  - finally: groups.workers.ready == 3 && groups.workers.target == 3
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    why: ForceDeleteNodes is not implemented, and DeleteNodes refuses at the minimum
