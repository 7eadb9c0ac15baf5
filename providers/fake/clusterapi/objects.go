package clusterapi

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/scenarios"
)

const (
	apiGroup      = "cluster.x-k8s.io"
	providerGroup = "infrastructure." + apiGroup

	clusterLabel      = apiGroup + "/cluster-name"
	deploymentLabel   = apiGroup + "/deployment-name"
	setLabel          = apiGroup + "/set-name"
	poolLabel         = apiGroup + "/pool-name"
	templateHashLabel = "machine-template-hash"

	minAnnotation      = apiGroup + "/cluster-api-autoscaler-node-group-min-size"
	maxAnnotation      = apiGroup + "/cluster-api-autoscaler-node-group-max-size"
	capacityPrefix     = "capacity.cluster-autoscaler.kubernetes.io/"
	revisionAnnotation = "machinedeployment.clusters.x-k8s.io/revision"
	markAnnotation     = apiGroup + "/delete-machine"
	pausedAnnotation   = apiGroup + "/paused"
	noDrainAnnotation  = "machine." + apiGroup + "/exclude-node-draining"
	preDrainHook       = "pre-drain.delete.hook.machine." + apiGroup
	preTerminateHook   = "pre-terminate.delete.hook.machine." + apiGroup
	machineFinalizer   = "machine." + apiGroup

	providerMachineKind = "SimrunMachine"
)

type resources struct {
	deployments, sets, pools, machines, templates, providerPools apiserver.Resource
}

func newResources(version string) resources {
	resource := func(group, name, kind string, writes ...string) apiserver.Resource {
		return apiserver.Resource{
			Group:      group,
			Version:    version,
			Name:       name,
			Kind:       kind,
			Namespaced: true,
			Custom:     true,
			Writes:     writes,
		}
	}
	scalable := func(name, kind string) apiserver.Resource {
		r := resource(apiGroup, name, kind, apiserver.Update, apiserver.Patch)
		r.Scalable = true
		return r
	}
	return resources{
		deployments:   scalable("machinedeployments", scenarios.MachineDeployment),
		sets:          scalable("machinesets", scenarios.MachineSet),
		pools:         scalable("machinepools", scenarios.MachinePool),
		machines:      resource(apiGroup, "machines", "Machine", apiserver.Update, apiserver.Patch, apiserver.Delete),
		templates:     resource(providerGroup, "simrunmachinetemplates", "SimrunMachineTemplate"),
		providerPools: resource(providerGroup, "simrunmachinepools", "SimrunMachinePool"),
	}
}

// The types below hold the fields of both API versions, and of each only those that something here
// reads or writes. A write's other fields are pruned.

// scalable is a MachineDeployment, a MachineSet or a MachinePool.
type scalable struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              scalableSpec   `json:"spec"`
	Status            scalableStatus `json:"status"`
}

type scalableSpec struct {
	ClusterName string                `json:"clusterName"`
	Replicas    *int32                `json:"replicas,omitempty"`
	Selector    *metav1.LabelSelector `json:"selector,omitempty"`
	Template    machineTemplate       `json:"template"`
	// Paused halts a deployment's rollout, and not its scaling.
	Paused bool `json:"paused,omitempty"`

	// The delete policy is in DeletePolicy on a v1beta1 set, Strategy on a v1beta1 deployment, and Deletion in v1beta2.
	DeletePolicy string   `json:"deletePolicy,omitempty"`
	Strategy     strategy `json:"strategy,omitzero"`
	Deletion     struct {
		Order string `json:"order,omitempty"`
	} `json:"deletion,omitzero"`

	ProviderIDList []string `json:"providerIDList,omitempty"`
	FailureDomains []string `json:"failureDomains,omitempty"`
}

type strategy struct {
	Type          string        `json:"type"`
	RollingUpdate rollingUpdate `json:"rollingUpdate"`
}

type rollingUpdate struct {
	MaxSurge       int    `json:"maxSurge"`
	MaxUnavailable int    `json:"maxUnavailable"`
	DeletePolicy   string `json:"deletePolicy,omitempty"`
}

type machineTemplate struct {
	Metadata struct {
		Labels map[string]string `json:"labels,omitempty"`
	} `json:"metadata"`
	Spec machineSpec `json:"spec"`
}

type scalableStatus struct {
	ObservedGeneration int64  `json:"observedGeneration"`
	Selector           string `json:"selector,omitempty"`
	Replicas           int32  `json:"replicas"`
	ReadyReplicas      int32  `json:"readyReplicas"`
	AvailableReplicas  int32  `json:"availableReplicas"`
	// A deployment has the first in v1beta1, and the second in v1beta2.
	UpdatedReplicas  *int32 `json:"updatedReplicas,omitempty"`
	UpToDateReplicas *int32 `json:"upToDateReplicas,omitempty"`
}

type machine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              machineSpec   `json:"spec"`
	Status            machineStatus `json:"status"`
}

type machineSpec struct {
	ClusterName       string    `json:"clusterName"`
	Bootstrap         bootstrap `json:"bootstrap"`
	InfrastructureRef reference `json:"infrastructureRef"`
	ProviderID        string    `json:"providerID,omitempty"`
	FailureDomain     string    `json:"failureDomain,omitempty"`
	// The drain's time limit is in NodeDrainTimeout in v1beta1, and in Deletion in v1beta2.
	NodeDrainTimeout metav1.Duration `json:"nodeDrainTimeout,omitzero"`
	Deletion         struct {
		NodeDrainTimeoutSeconds int32 `json:"nodeDrainTimeoutSeconds,omitempty"`
	} `json:"deletion,omitzero"`
}

type bootstrap struct {
	DataSecretName string `json:"dataSecretName,omitempty"`
}

type reference struct {
	APIVersion string `json:"apiVersion,omitempty"`
	APIGroup   string `json:"apiGroup,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name"`
}

type machineStatus struct {
	Phase      string      `json:"phase,omitempty"`
	NodeRef    reference   `json:"nodeRef,omitzero"`
	Conditions []condition `json:"conditions,omitempty"`
	failure
	Deprecated struct {
		V1Beta1 failure `json:"v1beta1"`
	} `json:"deprecated,omitzero"`
}

type failure struct {
	FailureReason  string `json:"failureReason,omitempty"`
	FailureMessage string `json:"failureMessage,omitempty"`
}

type condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
	// v1beta2 requires these.
	Reason  string  `json:"reason,omitempty"`
	Message *string `json:"message,omitempty"`
}

func (s *machineStatus) failed() bool {
	return s.failure != failure{} || s.Deprecated.V1Beta1 != failure{}
}

// providerObject is the infrastructure provider's machine template, or its side of a pool.
type providerObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Capacity corev1.ResourceList `json:"capacity,omitempty"`
		NodeInfo struct {
			Architecture    string `json:"architecture"`
			OperatingSystem string `json:"operatingSystem"`
		} `json:"nodeInfo,omitzero"`
		InfrastructureMachineKind string `json:"infrastructureMachineKind,omitempty"`
	} `json:"status"`
}
