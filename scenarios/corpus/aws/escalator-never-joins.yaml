description: >
  A new server runs but never registers. Escalator knows only Nodes, so it asks for another and keeps the first for
  good. Its manual has only a timeout for that.
tags: [documented]
cloud: aws
duration: 90m
groups:
  - {name: builds, size: 2, min: 2, max: 10}
workloads:
  - {name: agents, replicas: 4, group: builds}
autoscaler: {kind: escalator, config: {node_groups: [{name: builds}]}}
timeline:
  - at: 1m
    neverJoin: {count: 1}
  - at: 1m
    scaleWorkload: {name: agents, replicas: 7}
known:
  - {autoscaler: escalator, seenOn: [1.16.2], violates: [no-leak], why: it never looks for servers without a Node}
