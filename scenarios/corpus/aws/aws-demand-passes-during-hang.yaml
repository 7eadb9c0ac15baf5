description: >
  A burst of pods comes and goes while a read of the groups hangs. The hang lasts half an hour, so the
  liveness probe restarts cluster-autoscaler, which forgets them. The group must not grow.
tags: [baseline]
cloud: aws
duration: 40m
groups:
  - {name: workers, size: 1, min: 1}
workloads:
  - {name: web, replicas: 1, cpu: 3}
autoscaler:
  args: [--scan-interval=1m]
  livenessProbe: {}
timeline:
  - at: 2m30s
    apiFault: {op: cloud.read, effect: hang, for: 30m}
  - at: 2m30s
    scaleWorkload: {name: web, replicas: 8}
  - at: 10m
    scaleWorkload: {name: web, replicas: 1}
