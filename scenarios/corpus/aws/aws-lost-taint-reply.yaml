description: >
  The write that taints an idle node is applied, and its answer is lost. Demand then returns. The node must be
  removed, or opened for pods again. The code is shared by every cloud.
tags: [found]
cloud: aws
duration: 80m
groups:
  - {name: workers, size: 2, min: 1, max: 2}
workloads:
  - {name: web, replicas: 2, cpu: 900m, spread: 1}
timeline:
  - at: 5m
    apiFault: {op: kube.nodes.update, effect: lostReply, count: 1}
  - at: 12m
    scaleWorkload: {name: web, replicas: 8}
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [no-stale-marks, demand-met]
    why: >
      Actuator.taintNodesSync takes the taint off only the nodes whose write succeeded. This one stays closed until a restart.
