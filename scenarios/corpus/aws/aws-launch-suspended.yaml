description: >
  There are like groups in three zones, and an operator has suspended launches in one. The others must take
  all of the new pods without delay.
source: https://github.com/kubernetes/autoscaler/issues/5591
tags: [incident]
cloud: aws
duration: 30m
groups:
  - {name: pool-a, size: 1, min: 1, zone: a, suspendedProcesses: [Launch]}
  - {name: pool-b, size: 1, min: 1, zone: b}
  - {name: pool-c, size: 1, min: 1, zone: c}
workloads:
  - {name: web, replicas: 3, cpu: 3}
autoscaler: {args: [--balance-similar-node-groups]}
timeline:
  - {at: 2m, scaleWorkload: {name: web, replicas: 6}}
assert:
  - name: the others grow at once
    eventually: workloads.web.ready == 6
    until: 10m
  - finally: workloads.web.ready == 6
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    assertion: the others grow at once
    why: >
      buildAsgFromAWS in cloudprovider/aws/auto_scaling_groups.go does not read the suspended processes, so it
      gives that group its share and waits out the provision time.
