// Package karpenter holds what simrun reads of Karpenter's objects: NodePools, EC2NodeClasses and NodeClaims.
package karpenter

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/scenarios"
)

// Its kinds, and the groups of its API.
const (
	PoolKind  = "NodePool"
	ClaimKind = "NodeClaim"
	ClassKind = "EC2NodeClass"

	Group    = "karpenter.sh"
	AWSGroup = "karpenter.k8s.aws"
)

// The keys of its labels, tags, annotations, taints and finalizer.
const (
	PoolLabel         = Group + "/nodepool"
	CapacityTypeLabel = Group + "/capacity-type"
	RegisteredLabel   = Group + "/registered"
	InitializedLabel  = Group + "/initialized"
	ClassLabel        = AWSGroup + "/ec2nodeclass"
	DoNotDisrupt      = Group + "/do-not-disrupt"
	TerminatesAt      = Group + "/nodeclaim-termination-timestamp"
	DisruptedTaint    = Group + "/disrupted"
	UnregisteredTaint = Group + "/unregistered"
	Finalizer         = Group + "/termination"
)

// The capacity types.
const (
	Spot     = "spot"
	OnDemand = "on-demand"
)

// FromGroup is the annotation of a NodePool that stands for a plain group, and so has that group's prices.
const FromGroup = "simrun/from-group"

// Named reports whether the scenario has an object of that kind and name.
func Named(sc *scenarios.Scenario, kind, name string) bool {
	return slices.ContainsFunc(sc.Objects, func(o scenarios.Object) bool {
		return o.Kind == kind && o.Metadata.Name == name
	})
}

// HasPools reports whether the scenario has a NodePool.
func HasPools(sc *scenarios.Scenario) bool {
	return slices.ContainsFunc(sc.Objects, func(o scenarios.Object) bool { return o.Kind == PoolKind })
}

// NodePool says what Karpenter may launch, and when it may disrupt it.
type NodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              PoolSpec `json:"spec"`
	Status            Status   `json:"status,omitzero"`
}

// PoolSpec is the spec of a NodePool.
type PoolSpec struct {
	Template   Template            `json:"template"`
	Disruption Disruption          `json:"disruption,omitzero"`
	Limits     corev1.ResourceList `json:"limits,omitempty"`
	Weight     int32               `json:"weight,omitempty"`
	// Replicas is nil unless the pool is static.
	Replicas *int64 `json:"replicas,omitempty"`
}

// Template is what a NodePool's claims are made from.
type Template struct {
	Metadata struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata,omitzero"`
	Spec ClaimSpec `json:"spec"`
}

// ClaimSpec is the spec of a NodeClaim.
type ClaimSpec struct {
	NodeClassRef           ClassRef       `json:"nodeClassRef"`
	Requirements           []Requirement  `json:"requirements"`
	Taints                 []corev1.Taint `json:"taints,omitempty"`
	StartupTaints          []corev1.Taint `json:"startupTaints,omitempty"`
	ExpireAfter            string         `json:"expireAfter,omitempty"`
	TerminationGracePeriod string         `json:"terminationGracePeriod,omitempty"`
}

// ClassRef names an EC2NodeClass.
type ClassRef struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// Disruption says when a pool's nodes may be taken away.
type Disruption struct {
	ConsolidateAfter    string   `json:"consolidateAfter,omitempty"`
	ConsolidationPolicy string   `json:"consolidationPolicy,omitempty"`
	Budgets             []Budget `json:"budgets,omitempty"`
}

// NodeClaim asks for one node.
type NodeClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              ClaimSpec   `json:"spec"`
	Status            ClaimStatus `json:"status,omitzero"`
}

// ClaimStatus is the status of a NodeClaim.
type ClaimStatus struct {
	Status
	ProviderID  string              `json:"providerID,omitempty"`
	NodeName    string              `json:"nodeName,omitempty"`
	ImageID     string              `json:"imageID,omitempty"`
	Capacity    corev1.ResourceList `json:"capacity,omitempty"`
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`
}

// Status is what the statuses of all three kinds have.
type Status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// EC2NodeClass says how a pool's instances are set up. It leaves out the fields that cannot change a
// simulated node, of which userData may hold secrets.
type EC2NodeClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              EC2NodeClassSpec `json:"spec"`
	Status            Status           `json:"status,omitzero"`
}

// EC2NodeClassSpec is the spec of an EC2NodeClass.
type EC2NodeClassSpec struct {
	Subnets         []Term            `json:"subnetSelectorTerms"`
	SecurityGroups  []Term            `json:"securityGroupSelectorTerms"`
	Images          []Term            `json:"amiSelectorTerms"`
	AMIFamily       string            `json:"amiFamily,omitempty"`
	Role            string            `json:"role,omitempty"`
	InstanceProfile string            `json:"instanceProfile,omitempty"`
	Tags            map[string]string `json:"tags,omitempty"`
	Kubelet         Kubelet           `json:"kubelet,omitzero"`
	Disks           []Disk            `json:"blockDeviceMappings,omitempty"`
	// InstanceStorePolicy is RAID0 if pods get the local disks.
	InstanceStorePolicy string `json:"instanceStorePolicy,omitempty"`
}

// Term selects subnets, security groups or images.
type Term struct {
	ID           string            `json:"id,omitempty"`
	Name         string            `json:"name,omitempty"`
	Tags         map[string]string `json:"tags,omitempty"`
	Owner        string            `json:"owner,omitempty"`
	Alias        string            `json:"alias,omitempty"`
	SSMParameter string            `json:"ssmParameter,omitempty"`
}

// Kubelet holds the settings that decide what a node has to allocate.
type Kubelet struct {
	MaxPods        *int32            `json:"maxPods,omitempty"`
	PodsPerCore    int32             `json:"podsPerCore,omitempty"`
	KubeReserved   map[string]string `json:"kubeReserved,omitempty"`
	SystemReserved map[string]string `json:"systemReserved,omitempty"`
	EvictionHard   map[string]string `json:"evictionHard,omitempty"`
}

// Disk is one of an instance's volumes.
type Disk struct {
	DeviceName string `json:"deviceName,omitempty"`
	RootVolume bool   `json:"rootVolume,omitempty"`
	EBS        EBS    `json:"ebs,omitzero"`
}

// EBS is what matters of a Disk.
type EBS struct {
	VolumeSize string `json:"volumeSize,omitempty"`
}

// ClassNamed returns a reference to an EC2NodeClass.
func ClassNamed(name string) ClassRef { return ClassRef{Group: AWSGroup, Kind: ClassKind, Name: name} }

// DefaultClass returns the class of a pool whose scenario gives it none.
func DefaultClass(name string) *EC2NodeClass {
	discovered := []Term{{Tags: map[string]string{Group + "/discovery": "simrun"}}}
	return &EC2NodeClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: EC2NodeClassSpec{
		Subnets: discovered, SecurityGroups: discovered, Images: []Term{{Alias: "al2023@latest"}}, Role: "node",
	}}
}
