description: >
  A pod's volume asks for the storage driver's own zone label. The empty group in that zone gives its nodes the
  label, but no tag says so. The group must grow all the same. It passes on 1.36.1.
source: https://github.com/kubernetes/autoscaler/issues/3845
tags: [incident]
cloud: aws
duration: 20m
groups:
  - {name: base, size: 1, min: 1, zone: a}
  - {name: zonal, size: 0, zone: b, labels: {topology.ebs.csi.aws.com/zone: us-east-1b}, template: {}}
objects:
  - kind: PersistentVolume
    metadata: {name: disk}
    spec:
      accessModes: [ReadWriteOnce]
      csi: {driver: ebs.csi.aws.com, volumeHandle: vol-0}
      nodeAffinity:
        required:
          nodeSelectorTerms:
            - matchExpressions: [{key: topology.ebs.csi.aws.com/zone, operator: In, values: [us-east-1b]}]
  - kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], volumeName: disk}
  - kind: Deployment
    metadata: {name: db}
    spec:
      replicas: 0
      template:
        metadata: {labels: {app: db}}
        spec:
          containers: [{name: db, resources: {requests: {cpu: 1}}}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
timeline:
  - {at: 5m, scaleWorkload: {name: db, replicas: 1}}
assert:
  - name: the pod gets a node
    finally: groups.zonal.target == 1 && workloads.db.ready == 1
