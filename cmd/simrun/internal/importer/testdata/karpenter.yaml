apiVersion: v1
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: n1
      labels:
        karpenter.sh/nodepool: general
        karpenter.sh/capacity-type: spot
        node.kubernetes.io/instance-type: m5.xlarge
        topology.kubernetes.io/zone: eu-west-1a
    spec: {providerID: "aws:///eu-west-1a/i-n1"}
    status: {allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: n2
      labels:
        karpenter.sh/nodepool: general
        karpenter.sh/capacity-type: spot
        node.kubernetes.io/instance-type: m5.xlarge
        topology.kubernetes.io/zone: eu-west-1a
    spec: {providerID: "aws:///eu-west-1a/i-n2"}
    status: {allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: n3
      labels:
        karpenter.sh/nodepool: general
        karpenter.sh/capacity-type: spot
        node.kubernetes.io/instance-type: m99i.xlarge
        topology.kubernetes.io/zone: eu-west-1b
        karpenter.k8s.aws/instance-cpu: "4"
        karpenter.k8s.aws/instance-memory: "16384"
    spec: {providerID: "aws:///eu-west-1b/i-n3"}
    status: {allocatable: {cpu: 3920m, memory: 14Gi, pods: "58"}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: n4
      labels: {eks.amazonaws.com/nodegroup: system, node.kubernetes.io/instance-type: m5.large, topology.kubernetes.io/zone: eu-west-1a}
    spec: {providerID: "aws:///eu-west-1a/i-n4", taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}
    status: {allocatable: {cpu: 1930m, memory: 7Gi}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-7d9c5-a
      namespace: shop
      labels: {app: web, pod-template-hash: 7d9c5}
      ownerReferences: [{kind: ReplicaSet, name: web-7d9c5, controller: true}]
    spec:
      nodeName: n1
      nodeSelector: {karpenter.sh/capacity-type: spot}
      containers: [{name: web, resources: {requests: {cpu: "3"}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-7d9c5-b
      namespace: shop
      labels: {app: web, pod-template-hash: 7d9c5}
      ownerReferences: [{kind: ReplicaSet, name: web-7d9c5, controller: true}]
    spec:
      nodeName: n2
      nodeSelector: {karpenter.sh/capacity-type: spot}
      containers: [{name: web, resources: {requests: {cpu: "3"}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: web-7d9c5-c
      namespace: shop
      labels: {app: web, pod-template-hash: 7d9c5}
      ownerReferences: [{kind: ReplicaSet, name: web-7d9c5, controller: true}]
    spec:
      nodeName: n3
      nodeSelector: {karpenter.sh/capacity-type: spot}
      containers: [{name: web, resources: {requests: {cpu: "3"}}}]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: karpenter-5b8d-x
      namespace: kube-system
      labels: {app: karpenter, pod-template-hash: 5b8d}
      ownerReferences: [{kind: ReplicaSet, name: karpenter-5b8d, controller: true}]
    spec:
      nodeName: n4
      tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
      containers:
        - name: controller
          image: registry.example/karpenter/controller:1.14.0
          resources: {requests: {cpu: "1"}}
          env:
            - {name: CLUSTER_NAME, value: private-cluster}
            - {name: INTERRUPTION_QUEUE, value: private-queue}
            - {name: BATCH_MAX_DURATION, value: 20s}
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata: {name: general, generation: 3}
    spec:
      limits: {cpu: 100}
      disruption: {consolidateAfter: 5m, consolidationPolicy: WhenEmptyOrUnderutilized, budgets: [{nodes: 10%}]}
      template:
        spec:
          expireAfter: 720h
          nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: nodes}
          requirements:
            - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
            - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
            - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b, eu-west-1c]}
    status: {resources: {cpu: "12"}}
  - apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: nodes}
    spec:
      role: private-role
      userData: private-script
      amiSelectorTerms: [{alias: bottlerocket@latest}]
      subnetSelectorTerms: [{id: subnet-0a1}, {id: subnet-0b2}, {id: subnet-0c3}]
      securityGroupSelectorTerms: [{id: sg-0d4}, {name: cluster}]
kind: List
