description: >
  max_nodes is below the Auto Scaling group's maximum. Escalator's manual calls it a hard limit, but a
  burst takes the group past it.
tags: [found]
cloud: aws
duration: 10m
groups:
  - {name: builds, size: 1, min: 1, max: 20}
workloads:
  - {name: jobs, replicas: 1, cpu: 2, group: builds}
autoscaler:
  kind: escalator
  config:
    node_groups:
      - {name: builds, min_nodes: 1, max_nodes: 4}
timeline:
  - {at: 2m, scaleWorkload: {name: jobs, replicas: 10}}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [within-bounds]
    function: [scaleUpCloudProviderNodeGroup]
    why: scaleUpCloudProviderNodeGroup in pkg/controller/scale_up.go limits the increase by the cloud's maximum, and not by max_nodes
