// Package wellknown fixes the names that are the same in every run and on every cloud.
package wellknown

// Names that hold on every cloud.
const (
	Cluster        = "simrun"
	KubernetesHost = "kubernetes.simrun.invalid"
	// MetadataHost is where an in-process client is told to find its cloud's metadata service.
	MetadataHost = "metadata.simrun.invalid"
	// WorkloadNamespace holds the scenario's pods.
	WorkloadNamespace = "default"
	GroupLabel        = "simrun/group"
	ZoneLabel         = "topology.kubernetes.io/zone"
	// InstanceTypeLabel is on the nodes of a group that names its instance type.
	InstanceTypeLabel = "node.kubernetes.io/instance-type"
	// MaxPods is a kubelet's default limit.
	MaxPods = 110
)
