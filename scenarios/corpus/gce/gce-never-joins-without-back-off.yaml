description: >
  The servers of the preferred group never join. Once their time is up, the other group must take the pods. The code
  is shared by every cloud: on Azure a stockout sets it off too, and on AWS it passes.
tags: [found]
cloud: gce
duration: 40m
groups:
  - {name: cheap, size: 1, min: 1}
  - {name: fallback, size: 1, min: 1}
workloads:
  - {name: web, replicas: 2, cpu: 3}
objects:
  - kind: ConfigMap
    metadata: {name: cluster-autoscaler-priority-expander}
    data: {priorities: "50: [.*cheap.*]\n10: [.*fallback.*]\n"}
autoscaler:
  args: [--expander=priority]
timeline:
  - {at: 1m, neverJoin: {group: cheap}}
  - {at: 1m, scaleWorkload: {name: web, replicas: 4}}
assert:
  - name: the pods run in the other group
    eventually: workloads.web.running == 4
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    avoid: --frequent-loops-enabled=false
    why: >
      updateScaleRequests takes a scale-up for a success once its servers are long unregistered, before it looks at the
      time. Both come due in one scan, so it never backs off, and asks the same group again.
