description: A reclaim wave takes 30% of a 200-node spot group in ten minutes, and no spot is left to replace it.
tags: [guide]
cloud: aws
duration: 1h
groups:
  - {name: spot, size: 200, max: 260, spot: true, price: 0.07}
  - {name: demand, size: 0, max: 80, price: 0.19}
workloads:
  - {name: web, replicas: 200, cpu: 3}
timeline:
  - at: 5m
    stockout: {group: spot}
  - at: 5m
    reclaim: {group: spot, node: random, count: 30%, over: 10m}
assert:
  - always: workloads.web.running >= 140
  - finally: workloads.web.running == 200 && groups.demand.ready >= 60
