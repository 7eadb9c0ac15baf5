description: >
  The GPUs of a new node appear two minutes after it is Ready. One pod must get one node.
source: https://github.com/kubernetes/autoscaler/issues/1949
tags: [incident]
cloud: aws
duration: 15m
groups:
  - {name: base, size: 1, min: 1}
  - {name: gpu, size: 0, resources: {nvidia.com/gpu: 1}, resourcesAfter: 2m}
workloads:
  - {name: train, replicas: 0, resources: {nvidia.com/gpu: 1}}
timeline:
  - {at: 2m, scaleWorkload: {name: train, replicas: 1}}
assert:
  - name: one node is enough
    always: groups.gpu.launched <= 1
  - finally: workloads.train.ready == 1
known:
  - autoscaler: cluster-autoscaler
    versions: ">=1.36.1"
    seenOn: [1.36.1]
    violates: [assert]
    assertion: one node is enough
    why: >
      FilterOutNodesWithUnreadyResources in processors/customresources/gpu_processor.go waits for the GPUs
      only of a node that has the label k8s.amazonaws.com/accelerator.
