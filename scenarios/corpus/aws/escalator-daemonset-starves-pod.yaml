description: >
  A DaemonSet leaves room for one large pod on each node. Escalator leaves DaemonSets out of its
  sums, sees 67% in use, and never adds the node that the fourth pod needs.
source: https://github.com/atlassian/escalator/issues/154
tags: [reported]
cloud: aws
duration: 70m
groups:
  - {name: builds, size: 3}
workloads:
  - {name: agents, replicas: 4, cpu: 2, group: builds}
  - {name: logs, daemonSet: true, cpu: 200m}
autoscaler: {kind: escalator}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [demand-met]
    why: scaleNodeGroup in pkg/controller/controller.go goes by totals, and looks at pending pods only with scale_on_starve
