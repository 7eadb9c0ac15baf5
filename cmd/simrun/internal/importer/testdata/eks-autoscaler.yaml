apiVersion: apps/v1
kind: Deployment
metadata: {name: autoscaler, namespace: kube-system}
spec:
  template:
    spec:
      containers:
      - command: [./cluster-autoscaler, --v=4, --cloud-provider=aws, --expander=priority, --balance-similar-node-groups, --scale-down-unneeded-time, 20m, --max-nodes-total=$(MAX_NODES),
          --grpc-expander-cert=never-copy-flag, '--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/prod']
        env:
        - {name: AWS_SECRET_ACCESS_KEY, value: never-copy-key}
        image: registry.example.com/autoscaling/cluster-autoscaler:v1.29.5
        name: main
---
apiVersion: v1
data:
  priorities: |
    50:
      - .*spot.*
    10:
      - .*
kind: ConfigMap
metadata: {name: cluster-autoscaler-priority-expander, namespace: kube-system}
---
apiVersion: v1
data:
  status: |
    nodeGroups:
    - name: eks-spot-5ec7a1b2
      health:
        status: Healthy
        minSize: 3
        maxSize: 30
    - name: eks-on-demand-5ec7a1b2
      health:
        status: Healthy
        minSize: 1
        maxSize: 12
    - name: eks-memory-5ec7a1b2
      health:
        status: Healthy
        minSize: 1
        maxSize: 3
    - name: eks-gpu-5ec7a1b2
      health:
        status: Healthy
        minSize: 0
        maxSize: 4
    - name: eks-arm-5ec7a1b2
      health:
        status: Healthy
        minSize: 0
        maxSize: 5
kind: ConfigMap
metadata: {name: cluster-autoscaler-status, namespace: kube-system}
---
apiVersion: v1
data: {password: never-copy-configmap}
kind: ConfigMap
metadata: {name: settings, namespace: kube-system}
---
apiVersion: v1
kind: Secret
metadata: {name: cloud}
stringData: {key: never-copy-secret}
