description: >
  Azure throttles the list of one set's VMs, and nothing else. Another set must still grow. It passes on 1.29.5.
tags: [found]
cloud: azure
duration: 30m
groups:
  - {name: busy, size: 2, min: 2, max: 4}
  - {name: workers, size: 2, min: 2, max: 4}
workloads:
  - {name: web, replicas: 2, cpu: 3, group: workers}
timeline:
  - at: 2m
    apiFault: {op: azure.scaleSetVMs.list, effect: throttle, group: busy}
  - at: 12m
    scaleWorkload: {name: web, replicas: 3}
assert:
  - finally: workloads.web.running == 3
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.35"
    seenOn: [1.36.1]
    violates: [assert]
    why: >
      The newer client turns a 429 into an error that has no status. So ScaleSet.updateInstanceCache does not know it for
      throttling and fall back on its cache, and each loop ends in Refresh.
