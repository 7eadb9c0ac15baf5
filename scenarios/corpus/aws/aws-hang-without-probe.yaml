description: >
  A burst of pods comes and goes while a read of the groups hangs. When the cloud answers again, half an hour later,
  the group must not grow for them. The autoscaler has no liveness probe. With its chart's probe it passes, as in
  aws-demand-passes-during-hang.
tags: [documented]
cloud: aws
duration: 40m
groups:
  - {name: workers, size: 1, min: 1}
workloads:
  - {name: web, replicas: 1, cpu: 3}
autoscaler:
  args: [--scan-interval=1m]
timeline:
  - at: 2m30s
    apiFault: {op: cloud.read, effect: hang, for: 30m}
  - at: 2m30s
    scaleWorkload: {name: web, replicas: 8}
  - at: 10m
    scaleWorkload: {name: web, replicas: 1}
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.29"
    seenOn: [1.29.5, 1.36.1]
    violates: [no-overshoot]
    why: >
      RunOnce in core/static_autoscaler.go lists the pods before it refreshes the cloud, and the AWS calls
      have no deadline. A liveness probe, which this run lacks, would restart it first.
