description: >
  Escalator names all its groups in one DescribeAutoScalingGroups, and sets no MaxRecords. AWS refuses more than
  50 names, so with 51 groups it cannot start.
tags: [found]
cloud: aws
duration: 5m
groups:
  - {name: g1, size: 0}
  - {name: g2, size: 0}
  - {name: g3, size: 0}
  - {name: g4, size: 0}
  - {name: g5, size: 0}
  - {name: g6, size: 0}
  - {name: g7, size: 0}
  - {name: g8, size: 0}
  - {name: g9, size: 0}
  - {name: g10, size: 0}
  - {name: g11, size: 0}
  - {name: g12, size: 0}
  - {name: g13, size: 0}
  - {name: g14, size: 0}
  - {name: g15, size: 0}
  - {name: g16, size: 0}
  - {name: g17, size: 0}
  - {name: g18, size: 0}
  - {name: g19, size: 0}
  - {name: g20, size: 0}
  - {name: g21, size: 0}
  - {name: g22, size: 0}
  - {name: g23, size: 0}
  - {name: g24, size: 0}
  - {name: g25, size: 0}
  - {name: g26, size: 0}
  - {name: g27, size: 0}
  - {name: g28, size: 0}
  - {name: g29, size: 0}
  - {name: g30, size: 0}
  - {name: g31, size: 0}
  - {name: g32, size: 0}
  - {name: g33, size: 0}
  - {name: g34, size: 0}
  - {name: g35, size: 0}
  - {name: g36, size: 0}
  - {name: g37, size: 0}
  - {name: g38, size: 0}
  - {name: g39, size: 0}
  - {name: g40, size: 0}
  - {name: g41, size: 0}
  - {name: g42, size: 0}
  - {name: g43, size: 0}
  - {name: g44, size: 0}
  - {name: g45, size: 0}
  - {name: g46, size: 0}
  - {name: g47, size: 0}
  - {name: g48, size: 0}
  - {name: g49, size: 0}
  - {name: g50, size: 0}
  - {name: g51, size: 0}
autoscaler: {kind: escalator}
known:
  - autoscaler: escalator
    seenOn: [1.16.2]
    violates: [no-crash]
    why: RegisterNodeGroups in pkg/cloudprovider/aws/aws.go sends every name at once, without MaxRecords
