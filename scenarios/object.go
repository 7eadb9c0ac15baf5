package scenarios

import "encoding/json"

// Object is a Kubernetes object that is there from the start, as a manifest gives it.
//
// For an autoscaler of the kind command it can also be a CustomResourceDefinition, or of a kind that one defines.
type Object struct {
	APIVersion string `yaml:"apiVersion" default:"v1" oneof:"v1 apps/v1 autoscaling/v2 batch/v1 karpenter.k8s.aws/v1 karpenter.sh/v1 karpenter.sh/v1alpha1 policy/v1 rbac.authorization.k8s.io/v1 scheduling.k8s.io/v1 storage.k8s.io/v1"`
	Kind       string `yaml:"kind" is:"required" oneof:"ClusterRole ClusterRoleBinding ConfigMap CronJob DaemonSet Deployment EC2NodeClass HorizontalPodAutoscaler Job Namespace NodeOverlay NodePool PersistentVolume PersistentVolumeClaim Pod PodDisruptionBudget PriorityClass ReplicaSet Role RoleBinding StatefulSet StorageClass"`

	Metadata ObjectMeta `yaml:"metadata" is:"required"`
	// Data is a ConfigMap's.
	Data map[string]string `yaml:"data"`
	// Body holds the further keys of any other kind, such as spec, as a JSON object.
	Body json.RawMessage `yaml:"-" json:",omitempty"`
}

// ObjectMeta has Kubernetes' shape. A ConfigMap's default namespace is the one that autoscalers run
// in. For other kinds it is "default".
type ObjectMeta struct {
	Name        string            `yaml:"name" is:"required"`
	Namespace   string            `yaml:"namespace" default:"kube-system"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
}
