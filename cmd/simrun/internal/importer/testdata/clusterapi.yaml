apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/machine: prod-control-plane-0, cluster.x-k8s.io/owner-kind: KubeadmControlPlane, cluster.x-k8s.io/owner-name: prod-control-plane,
      node.alpha.kubernetes.io/ttl: '0'}
    labels: {kubernetes.io/arch: amd64, kubernetes.io/hostname: prod-control-plane-0, kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: '', topology.kubernetes.io/zone: nova}
    name: prod-control-plane-0
  spec:
    providerID: openstack:///0000-0
    taints:
    - {effect: NoSchedule, key: node-role.kubernetes.io/control-plane}
  status:
    allocatable: {cpu: '4', ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 8022772Ki, pods: '110'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/machine: prod-md-0-7x2kq-1, cluster.x-k8s.io/owner-kind: MachineSet, cluster.x-k8s.io/owner-name: prod-md-0-7x2kq,
      node.alpha.kubernetes.io/ttl: '0'}
    labels: {kubernetes.io/arch: amd64, kubernetes.io/hostname: prod-md-0-7x2kq-1, kubernetes.io/os: linux, topology.kubernetes.io/zone: nova}
    name: prod-md-0-7x2kq-1
  spec: {providerID: 'openstack:///0000-1'}
  status:
    allocatable: {cpu: '4', ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 8022772Ki, pods: '110'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/machine: prod-md-0-9bw4z-2, cluster.x-k8s.io/owner-kind: MachineSet, cluster.x-k8s.io/owner-name: prod-md-0-9bw4z,
      node.alpha.kubernetes.io/ttl: '0'}
    labels: {kubernetes.io/arch: amd64, kubernetes.io/hostname: prod-md-0-9bw4z-2, kubernetes.io/os: linux, topology.kubernetes.io/zone: nova}
    name: prod-md-0-9bw4z-2
  spec: {providerID: 'openstack:///0000-2'}
  status:
    allocatable: {cpu: '4', ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 8022772Ki, pods: '110'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Node
  metadata:
    annotations: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/machine: prod-pool-3, cluster.x-k8s.io/owner-kind: MachinePool, cluster.x-k8s.io/owner-name: prod-pool,
      node.alpha.kubernetes.io/ttl: '0'}
    labels: {kubernetes.io/arch: amd64, kubernetes.io/hostname: prod-pool-3, kubernetes.io/os: linux, topology.kubernetes.io/zone: nova}
    name: prod-pool-3
  spec: {providerID: 'openstack:///0000-3'}
  status:
    allocatable: {cpu: '4', ephemeral-storage: '76224326324', hugepages-2Mi: '0', memory: 8022772Ki, pods: '110'}
    conditions:
    - {status: 'True', type: Ready}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: calico-node}
    name: calico-node-1
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: calico-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [prod-control-plane-0]
    containers:
    - image: example.com/calico-node
      name: main
      resources:
        requests: {cpu: 250m}
    nodeName: prod-control-plane-0
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: etcd}
    name: etcd-prod-control-plane-0
    namespace: kube-system
    ownerReferences:
    - {apiVersion: v1, controller: true, kind: Node, name: prod-control-plane-0}
  spec:
    containers:
    - image: example.com/etcd
      name: main
      resources:
        requests: {cpu: 100m, memory: 100Mi}
    nodeName: prod-control-plane-0
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: calico-node}
    name: calico-node-2
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: calico-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [prod-md-0-7x2kq-1]
    containers:
    - image: example.com/calico-node
      name: main
      resources:
        requests: {cpu: 250m}
    nodeName: prod-md-0-7x2kq-1
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: web, pod-template-hash: 6d4b75cb6d}
    name: web-6d4b75cb6d-5
    namespace: default
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: web-6d4b75cb6d}
  spec:
    containers:
    - image: example.com/web
      name: main
      resources:
        requests: {cpu: '2', memory: 1Gi}
    nodeName: prod-md-0-7x2kq-1
    priority: 0
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: calico-node}
    name: calico-node-3
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: calico-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [prod-md-0-9bw4z-2]
    containers:
    - image: example.com/calico-node
      name: main
      resources:
        requests: {cpu: 250m}
    nodeName: prod-md-0-9bw4z-2
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: web, pod-template-hash: 6d4b75cb6d}
    name: web-6d4b75cb6d-6
    namespace: default
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: web-6d4b75cb6d}
  spec:
    containers:
    - image: example.com/web
      name: main
      resources:
        requests: {cpu: '2', memory: 1Gi}
    nodeName: prod-md-0-9bw4z-2
    priority: 0
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: calico-node}
    name: calico-node-4
    namespace: kube-system
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: DaemonSet, name: calico-node}
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values: [prod-pool-3]
    containers:
    - image: example.com/calico-node
      name: main
      resources:
        requests: {cpu: 250m}
    nodeName: prod-pool-3
    priority: 2000001000
    tolerations:
    - {operator: Exists}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: web, pod-template-hash: 6d4b75cb6d}
    name: web-6d4b75cb6d-7
    namespace: default
    ownerReferences:
    - {apiVersion: apps/v1, controller: true, kind: ReplicaSet, name: web-6d4b75cb6d}
  spec:
    containers:
    - image: example.com/web
      name: main
      resources:
        requests: {cpu: '2', memory: 1Gi}
    nodeName: prod-pool-3
    priority: 0
    tolerations:
    - {effect: NoExecute, key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}
    - {effect: NoExecute, key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}
  status: {phase: Running}
kind: List
metadata: {resourceVersion: ''}
---
apiVersion: v1
items:
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineDeployment
  metadata:
    annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '8', cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '2'}
    name: prod-md-0
    namespace: prod
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachinePool
  metadata:
    annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '5', cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1'}
    name: prod-pool
    namespace: prod
- apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineDeployment
  metadata:
    annotations: {capacity.cluster-autoscaler.kubernetes.io/cpu: '8', capacity.cluster-autoscaler.kubernetes.io/gpu-count: '2', capacity.cluster-autoscaler.kubernetes.io/gpu-type: nvidia.com/gpu,
      capacity.cluster-autoscaler.kubernetes.io/labels: tier=gpu, capacity.cluster-autoscaler.kubernetes.io/memory: 32Gi, capacity.cluster-autoscaler.kubernetes.io/taints: 'gpu=true:NoSchedule',
      cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '2', cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '0'}
    name: prod-gpu
    namespace: prod
kind: List
metadata: {resourceVersion: ''}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: autoscaler, namespace: kube-system}
spec:
  template:
    spec:
      containers:
      - args: [--cloud-provider=clusterapi, --kubeconfig=/mnt/value, '--node-group-auto-discovery=clusterapi:namespace=prod', --scan-interval=30s]
        command: [/cluster-autoscaler]
        image: registry.example.com/autoscaling/cluster-autoscaler:v1.36.1
        name: main
