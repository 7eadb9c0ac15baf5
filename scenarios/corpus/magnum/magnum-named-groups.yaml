description: >
  No fault at all: the node group is named with --nodes instead of being discovered. Such a group
  has no node template, and cluster-autoscaler asks for one in its first loop.
tags: [found]
cloud: magnum
duration: 20m
groups:
  - {name: workers, size: 2, min: 1, max: 5}
workloads:
  - {name: web, replicas: 2, cpu: 3}
autoscaler:
  args: ["--nodes=1:5:workers"]
timeline:
  - at: 5m
    scaleWorkload: {name: web, replicas: 3}
assert:
  - finally: groups.workers.ready == 3
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.35"
    seenOn: [1.36.1]
    violates: [no-crash, assert]
    function: [buildNodeFromTemplate]
    why: a group from --nodes has a nil template, which the check for dynamic resources reads
