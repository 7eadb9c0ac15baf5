version: 1
description: >
  The groups do not fit one page of DescribeAutoScalingGroups, which on AWS holds 50. Escalator reads
  the first page only, and exits for want of the rest.
tags: [found]
cloud: aws
duration: 5m
groups:
  - {name: a, size: 1}
  - {name: b, size: 1}
  - {name: c, size: 1}
autoscaler: {kind: escalator}
api: {pageSize: 2}
known:
  - autoscaler: escalator
    violates: [no-crash]
    why: RegisterNodeGroups in pkg/cloudprovider/aws/aws.go ignores NextToken
