description: >
  Three fleets in a row are not ready in time, here because EC2's answers lag. Escalator then ends its own process,
  and with it the scaling of every other group. That is by design.
tags: [documented]
cloud: aws
duration: 10m
groups:
  - {name: builds, size: 0}
workloads:
  - {name: agents, replicas: 0, group: builds}
autoscaler:
  kind: escalator
  config:
    node_groups:
      - {name: builds, aws: {launch_template_id: lt-0123456789abcdef0, launch_template_version: "1"}}
timeline:
  - at: 1m
    staleReads: {op: cloud.read, lag: 3m, for: 5m}
  - at: 2m
    scaleWorkload: {name: agents, replicas: 1}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [no-crash]
    why: terminateOrphanedInstances in pkg/cloudprovider/aws/aws.go calls log.Fatalf at the third failure
