description: >
  A pod asks for twelve cores, and the nodes of the empty group have four. Growing that group cannot help.
tags: [found]
cloud: magnum
duration: 10m
groups:
  - {name: large, size: 1, min: 1, max: 1, cpu: 16}
  - {name: small, size: 0, min: 0, max: 5}
workloads:
  - {name: solver, replicas: 2, cpu: 12}
assert:
  - name: the small group stays empty
    always: groups.small.launched == 0
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert, no-overshoot]
    group: small
    why: its template of an empty group has a thousand cores for each of the flavor's
