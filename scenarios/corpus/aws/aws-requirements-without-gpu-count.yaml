description: >
  An empty group asks for any instance with an NVIDIA GPU, and states no count of them. It must grow for a pod that
  needs one.
source: https://github.com/kubernetes/autoscaler/pull/10269
tags: [reported]
cloud: aws
duration: 10m
model: {aws.typeStatedBy: overrideRequirements}
groups:
  - {name: system, size: 1, min: 1}
  - {name: gpu, size: 0, instanceType: g4dn.xlarge, resources: {nvidia.com/gpu: 1}}
workloads:
  - {name: training, replicas: 1, resources: {nvidia.com/gpu: 1}}
assert:
  - finally: workloads.training.running == 1
known:
  - autoscaler: cluster-autoscaler
    seenOn: [1.36.1]
    violates: [no-crash, assert]
    function: [updateCapacityWithRequirementsOverrides]
    why: it reads the minimum of AcceleratorCount, which is optional
