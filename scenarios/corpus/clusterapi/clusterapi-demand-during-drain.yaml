description: >
  A drain drags on, and a pod arrives that needs a whole node. The tainted node is not one that is on its way: it
  must be released, or the group must grow. It passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/3949
tags: [incident]
cloud: clusterapi
duration: 30m
groups:
  - {name: workers, size: 2, min: 1, max: 5}
workloads:
  - {name: web, replicas: 2, cpu: 1500m}
  - {name: batch, replicas: 0, cpu: 2600m}
autoscaler:
  args: [--scale-down-unneeded-time=2m, --scale-down-delay-after-add=2m, --max-pod-eviction-time=30m]
timeline:
  - at: 0s
    apiFault: {op: kube.pods/eviction.create, effect: throttle, for: 25m}
  - at: 8m
    scaleWorkload: {name: batch, replicas: 1}
assert:
  - {finally: groups.workers.marked == 1, until: 7m}
  - {eventually: workloads.batch.running == 1, until: 20m}
known:
  - autoscaler: cluster-autoscaler
    versions: "1.29.5"
    seenOn: [1.29.5]
    violates: [assert]
    why: the provider has no HasInstance, so a tainted node counts as deleted and its place as upcoming
