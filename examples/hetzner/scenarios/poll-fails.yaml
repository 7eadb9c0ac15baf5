description: >-
  A group's only server is lost, and one poll of its replacement's action fails. The provider deletes that healthy server,
  and waits five minutes to try again.
cloud: hetzner
duration: 15m
groups:
  - {name: workers, zone: fsn1, size: 1, min: 1, max: 3}
workloads:
  - {name: web, replicas: 1, cpu: 3}
timeline:
  - at: 1m
    deleteServer: {node: oldest}
  - at: 1m
    apiFault: {op: hetzner.actions.list, effect: error, count: 1}
goals: off
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [within-bounds]
    function: [createServer]
    why: It means to delete a server whose action fails, even at the minimum, and takes a failed poll for a failed action.
