apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
    labels: {eks.amazonaws.com/capacityType: SPOT, eks.amazonaws.com/nodegroup: spot, kubernetes.io/arch: amd64, kubernetes.io/hostname: ip-10-0-0-17.eu-west-1.compute.internal,
      kubernetes.io/os: linux, node.kubernetes.io/instance-type: m5.xlarge, tier: general, topology.kubernetes.io/zone: eu-west-1a}
    name: ip-10-0-0-17.eu-west-1.compute.internal
  spec: {providerID: 'aws:///eu-west-1a/i-00000000000000000'}
  status:
    allocatable: {cpu: 3920m, ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 14846772Ki, pods: '58'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
    labels: {eks.amazonaws.com/capacityType: SPOT, eks.amazonaws.com/nodegroup: spot, kubernetes.io/arch: amd64, kubernetes.io/hostname: ip-10-0-1-17.eu-west-1.compute.internal,
      kubernetes.io/os: linux, node.kubernetes.io/instance-type: m5.xlarge, tier: general, topology.kubernetes.io/zone: eu-west-1b}
    name: ip-10-0-1-17.eu-west-1.compute.internal
  spec: {providerID: 'aws:///eu-west-1b/i-00000000000000001'}
  status:
    allocatable: {cpu: 3920m, ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 14846772Ki, pods: '58'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
    labels: {eks.amazonaws.com/capacityType: SPOT, eks.amazonaws.com/nodegroup: spot, kubernetes.io/arch: amd64, kubernetes.io/hostname: ip-10-0-2-17.eu-west-1.compute.internal,
      kubernetes.io/os: linux, node.kubernetes.io/instance-type: m5.xlarge, tier: general, topology.kubernetes.io/zone: eu-west-1c}
    name: ip-10-0-2-17.eu-west-1.compute.internal
  spec:
    providerID: aws:///eu-west-1c/i-00000000000000002
    taints:
    - {effect: PreferNoSchedule, key: DeletionCandidateOfClusterAutoscaler, value: '1700000000'}
  status:
    allocatable: {cpu: 3920m, ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 14846772Ki, pods: '58'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
    labels: {eks.amazonaws.com/capacityType: ON_DEMAND, eks.amazonaws.com/nodegroup: on-demand, kubernetes.io/arch: amd64, kubernetes.io/hostname: ip-10-0-3-17.eu-west-1.compute.internal,
      kubernetes.io/os: linux, node.kubernetes.io/instance-type: m5.xlarge, tier: general, topology.kubernetes.io/zone: eu-west-1a}
    name: ip-10-0-3-17.eu-west-1.compute.internal
  spec: {providerID: 'aws:///eu-west-1a/i-00000000000000003'}
  status:
    allocatable: {cpu: 3920m, ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 14846772Ki, pods: '58'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
    labels: {eks.amazonaws.com/capacityType: ON_DEMAND, eks.amazonaws.com/nodegroup: memory, kubernetes.io/arch: amd64, kubernetes.io/hostname: ip-10-0-4-17.eu-west-1.compute.internal,
      kubernetes.io/os: linux, node.kubernetes.io/instance-type: r5.xlarge, topology.kubernetes.io/zone: eu-west-1b}
    name: ip-10-0-4-17.eu-west-1.compute.internal
  spec: {providerID: 'aws:///eu-west-1b/i-00000000000000004'}
  status:
    allocatable: {cpu: 3920m, ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 31482192Ki, pods: '58'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {node.alpha.kubernetes.io/ttl: '0'}
    labels: {eks.amazonaws.com/capacityType: ON_DEMAND, eks.amazonaws.com/nodegroup: gpu, kubernetes.io/arch: amd64, kubernetes.io/hostname: ip-10-0-5-17.eu-west-1.compute.internal,
      kubernetes.io/os: linux, node.kubernetes.io/instance-type: g4dn.xlarge, topology.kubernetes.io/zone: eu-west-1a}
    name: ip-10-0-5-17.eu-west-1.compute.internal
  spec:
    providerID: aws:///eu-west-1a/i-00000000000000005
    taints:
    - {effect: NoSchedule, key: nvidia.com/gpu, value: 'true'}
  status:
    allocatable: {cpu: 3920m, ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 15055448Ki, nvidia.com/gpu: '1', pods: '58'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: aws-node}
    name: aws-node-1
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: aws-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [ip-10-0-0-17.eu-west-1.compute.internal]
    containers:
    - image: example.com/aws-node
      name: main
      resources:
        requests: {cpu: 50m}
    nodeName: ip-10-0-0-17.eu-west-1.compute.internal
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: aws-node}
    name: aws-node-2
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: aws-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [ip-10-0-1-17.eu-west-1.compute.internal]
    containers:
    - image: example.com/aws-node
      name: main
      resources:
        requests: {cpu: 50m}
    nodeName: ip-10-0-1-17.eu-west-1.compute.internal
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: aws-node}
    name: aws-node-3
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: aws-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [ip-10-0-2-17.eu-west-1.compute.internal]
    containers:
    - image: example.com/aws-node
      name: main
      resources:
        requests: {cpu: 50m}
    nodeName: ip-10-0-2-17.eu-west-1.compute.internal
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: aws-node}
    name: aws-node-4
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: aws-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [ip-10-0-3-17.eu-west-1.compute.internal]
    containers:
    - image: example.com/aws-node
      name: main
      resources:
        requests: {cpu: 50m}
    nodeName: ip-10-0-3-17.eu-west-1.compute.internal
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: aws-node}
    name: aws-node-5
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: aws-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [ip-10-0-4-17.eu-west-1.compute.internal]
    containers:
    - image: example.com/aws-node
      name: main
      resources:
        requests: {cpu: 50m}
    nodeName: ip-10-0-4-17.eu-west-1.compute.internal
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: aws-node}
    name: aws-node-6
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: aws-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [ip-10-0-5-17.eu-west-1.compute.internal]
    containers:
    - image: example.com/aws-node
      name: main
      resources:
        requests: {cpu: 50m}
    nodeName: ip-10-0-5-17.eu-west-1.compute.internal
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: nvidia-plugin}
    name: nvidia-plugin-1
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: nvidia-plugin}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [ip-10-0-5-17.eu-west-1.compute.internal]
    containers:
    - image: example.com/nvidia-plugin
      name: main
      resources:
        requests: {cpu: 10m, memory: 20Mi}
    nodeName: ip-10-0-5-17.eu-west-1.compute.internal
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: web, pod-template-hash: 6d4b75cb6d}
    name: web-6d4b75cb6d-1
    namespace: shop
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: web-6d4b75cb6d}
  spec:
    containers:
    - env:
      - {name: DB_PASSWORD, value: never-copy-env}
      image: example.com/web
      name: main
      resources:
        requests: {cpu: '2', memory: 2Gi}
    nodeName: ip-10-0-0-17.eu-west-1.compute.internal
    nodeSelector: {tier: general}
    priority: 0
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
    topologySpreadConstraints:
    - labelSelector:
        matchLabels: {app: web}
      maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: web, pod-template-hash: 6d4b75cb6d}
    name: web-6d4b75cb6d-2
    namespace: shop
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: web-6d4b75cb6d}
  spec:
    containers:
    - env:
      - {name: DB_PASSWORD, value: never-copy-env}
      image: example.com/web
      name: main
      resources:
        requests: {cpu: '2', memory: 2Gi}
    nodeName: ip-10-0-1-17.eu-west-1.compute.internal
    nodeSelector: {tier: general}
    priority: 0
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
    topologySpreadConstraints:
    - labelSelector:
        matchLabels: {app: web}
      maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: web, pod-template-hash: 6d4b75cb6d}
    name: web-6d4b75cb6d-3
    namespace: shop
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: web-6d4b75cb6d}
  spec:
    containers:
    - env:
      - {name: DB_PASSWORD, value: never-copy-env}
      image: example.com/web
      name: main
      resources:
        requests: {cpu: '2', memory: 2Gi}
    nodeName: ip-10-0-2-17.eu-west-1.compute.internal
    nodeSelector: {tier: general}
    priority: 0
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
    topologySpreadConstraints:
    - labelSelector:
        matchLabels: {app: web}
      maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: web, pod-template-hash: 6d4b75cb6d}
    name: web-6d4b75cb6d-4
    namespace: shop
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: web-6d4b75cb6d}
  spec:
    containers:
    - env:
      - {name: DB_PASSWORD, value: never-copy-env}
      image: example.com/web
      name: main
      resources:
        requests: {cpu: '2', memory: 2Gi}
    nodeName: ip-10-0-3-17.eu-west-1.compute.internal
    nodeSelector: {tier: general}
    priority: 0
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
    topologySpreadConstraints:
    - labelSelector:
        matchLabels: {app: web}
      maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: db}
    name: db-0
    namespace: shop
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: StatefulSet, name: db}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: eks.amazonaws.com/nodegroup
              operator: In
              values: [memory, on-demand]
    containers:
    - image: example.com/db
      name: main
      resources:
        requests: {cpu: '1', memory: 20Gi}
    initContainers:
    - image: example.com/db
      name: restore
      resources:
        requests: {cpu: '3'}
    nodeName: ip-10-0-4-17.eu-west-1.compute.internal
    priority: 1000
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
    volumes:
    - name: data
      persistentVolumeClaim: {claimName: db}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: train}
    name: train-1
    namespace: ml
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: train}
  spec:
    containers:
    - image: example.com/train
      name: main
      resources:
        requests: {cpu: '2', memory: 8Gi, nvidia.com/gpu: '1'}
    nodeName: ip-10-0-5-17.eu-west-1.compute.internal
    priority: 0
    tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: train}
    name: train-2
    namespace: ml
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: train}
  spec:
    containers:
    - image: example.com/train
      name: main
      resources:
        requests: {cpu: '2', memory: 8Gi, nvidia.com/gpu: '1'}
    nodeName: ip-10-0-5-17.eu-west-1.compute.internal
    priority: 0
    tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  status: {phase: Succeeded}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: train}
    name: train-3
    namespace: ml
    ownerReferences:
    - {apiVersion: batch/v1, controller: true, kind: Job, name: train}
  spec:
    containers:
    - image: example.com/train
      name: main
      resources:
        requests: {cpu: '2', memory: 8Gi, nvidia.com/gpu: '1'}
    priority: 0
    tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  status: {phase: Pending}
- apiVersion: v1
  kind: Pod
  metadata:
    annotations: {example.com/token: never-copy-annotation}
    labels: {app: debug}
    name: debug-1
    namespace: shop
  spec:
    containers:
    - image: example.com/debug
      name: main
      resources:
        requests: {cpu: 100m, memory: 64Mi}
    nodeName: ip-10-0-3-17.eu-west-1.compute.internal
    priority: 0
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  status: {phase: Running}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop}
  spec:
    maxUnavailable: 1
    selector:
      matchLabels: {app: web}
kind: List
metadata: {resourceVersion: ''}
