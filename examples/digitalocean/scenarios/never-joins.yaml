version: 2
description: A new droplet never joins the cluster. It must not be paid for for ever.
cloud: digitalocean
duration: 2h
groups:
  - {name: workers, size: 2, min: 1, max: 6}
workloads:
  - {name: web, replicas: 2, cpu: 3}
timeline:
  - at: 1m
    neverJoin: {count: 1}
  - at: 2m
    scaleWorkload: {name: web, replicas: 3}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [no-leak]
    why: The provider finds a droplet's id in a label of its Node, so it cannot delete one that has no Node.
