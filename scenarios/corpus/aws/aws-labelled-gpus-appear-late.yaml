description: >
  The GPUs of a new node appear two minutes after it is Ready, and the node has the label by which
  cluster-autoscaler knows to wait for them. One pod must get one node. It passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/1949
tags: [incident]
cloud: aws
duration: 15m
groups:
  - {name: base, size: 1, min: 1}
  - {name: gpu, size: 0, resources: {nvidia.com/gpu: 1}, resourcesAfter: 2m, labels: {k8s.amazonaws.com/accelerator: nvidia-tesla-t4}}
workloads:
  - {name: train, replicas: 0, resources: {nvidia.com/gpu: 1}}
timeline:
  - {at: 2m, scaleWorkload: {name: train, replicas: 1}}
assert:
  - name: one node is enough
    always: groups.gpu.launched <= 1
  - finally: workloads.train.ready == 1
