description: >
  An agent keeps a taint on a new node for 45 s after it is Ready, and no flag names that taint. One pod
  must get one node.
source: https://github.com/kubernetes/autoscaler/issues/7268
tags: [incident]
cloud: aws
duration: 15m
groups:
  - {name: base, size: 1, min: 1}
  - {name: runners, size: 0, startupTaints: [{key: mesh.example.com/agent-not-ready, effect: NoSchedule, for: 45s}]}
workloads:
  - {name: build, replicas: 0, cpu: 3, group: runners}
timeline:
  - {at: 2m, scaleWorkload: {name: build, replicas: 1}}
assert:
  - name: one node is enough
    always: groups.runners.launched <= 1
  - finally: workloads.build.ready == 1
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    assertion: one node is enough
    why: >
      FilterOutNodesWithStartupTaints in utils/taints/taints.go knows only the taints that --startup-taint
      names, so it takes the node for one that has arrived and does not help.
