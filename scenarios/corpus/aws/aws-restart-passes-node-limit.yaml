description: >
  The autoscaler restarts just after it has grown the cluster to its limit, while the new servers boot. It must
  count them, and ask for no more. The code is shared by every cloud. A closed pull request has a fix.
source: https://github.com/kubernetes/autoscaler/pull/9843
tags: [reported]
cloud: aws
duration: 10m
groups:
  - {name: workers, size: 2, min: 2, max: 10, bootTime: 4m}
workloads:
  - {name: web, replicas: 2, cpu: 3}
autoscaler:
  args: [--max-nodes-total=5]
timeline:
  - at: 1m
    scaleWorkload: {name: web, replicas: 5}
  - at: 2m
    restart: {}
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36"
    seenOn: [1.36.1]
    violates: [within-bounds]
    function: [ScaleUpOrchestrator.ScaleUp]
    why: >
      GetUpcomingNodes counts a group's booting servers only while it remembers asking for them, and a restart forgets that.
