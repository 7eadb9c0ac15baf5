description: >
  New VMs get no machine, and the capacity leaves them out. Deleting them must not lower it again, or the next
  scale-up writes too small a number. It passes on 1.29.5 and 1.36.1.
source: https://github.com/kubernetes/autoscaler/pull/4130
tags: [incident]
cloud: azure
duration: 90m
model: {azure.stockoutLeaves: uncountedVMs}
groups:
  - {name: workers, size: 5, min: 1, max: 12}
workloads:
  - {name: web, replicas: 5, cpu: 3}
timeline:
  - at: 2m
    stockout: {group: workers, for: 3m}
  - at: 3m
    scaleWorkload: {name: web, replicas: 8}
  - at: 4m
    scaleWorkload: {name: web, replicas: 5}
  - at: 40m
    scaleWorkload: {name: web, replicas: 6}
assert:
  - always: groups.workers.ready >= 5
catches:
  azure-double-decrement: [only-chosen-victims]
