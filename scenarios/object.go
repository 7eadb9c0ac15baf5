package scenarios

// Object is a Kubernetes object that is there from the start. It is a ConfigMap: any other kind
// would need a controller behind it, or has keys of its own in a scenario.
type Object struct {
	APIVersion string            `yaml:"apiVersion" default:"v1" oneof:"v1"`
	Kind       string            `yaml:"kind" is:"required" oneof:"ConfigMap"`
	Metadata   ObjectMeta        `yaml:"metadata" is:"required"`
	Data       map[string]string `yaml:"data"`
}

// ObjectMeta has Kubernetes' shape. The default namespace is the one that autoscalers run in.
type ObjectMeta struct {
	Name        string            `yaml:"name" is:"required"`
	Namespace   string            `yaml:"namespace" default:"kube-system"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
}
