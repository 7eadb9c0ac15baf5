// Package manifest turns a scenario's short workloads and its pasted objects into one thing: pod
// templates, budgets and storage, as an API server would hold them once it has admitted them.
package manifest

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// Kind is what owns a workload's pods. A Deployment's pods are owned by a ReplicaSet.
type Kind string

// The kinds of owner. A Bare workload is one pod, which nothing replaces.
const (
	ReplicaSet  Kind = "ReplicaSet"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	Job         Kind = "Job"
	Bare        Kind = "Pod"
)

// Workload is a set of like pods and their controller.
type Workload struct {
	// Name is what verbs and assertions call it: Owner, with the namespace before it if another has that name too.
	Name             string
	Namespace, Owner string
	Kind             Kind
	// Path is where it stands in the scenario, and SpecPath where its pod's spec does.
	Path, SpecPath string
	// Replicas is how many pods it wants at once. Backlog is how many more a Job has to run after those.
	Replicas, Backlog int
	// StatesReplicas is set if its manifest does.
	StatesReplicas bool
	Strategy       Strategy
	// Job is set for a Job or a CronJob that has a manifest, and Cron for the latter. Its Replicas are then each Job's.
	Job      *JobPolicy
	Cron     *Cron
	Selector *metav1.LabelSelector
	Template corev1.PodTemplateSpec
	// ClaimTemplates give each pod of a StatefulSet its own claims. Ordered is set if each waits for those before it.
	ClaimTemplates []corev1.PersistentVolumeClaim
	Ordered        bool
	// RunFor is 0 for pods that never finish.
	RunFor, StartTime, StopTime time.Duration
	// StartOn says how many of the first pods are on each group.
	StartOn map[string]int
	// Budgeted is set if some disruption budget selects its pods.
	Budgeted bool
	// Operator is nil unless a custom resource owns its pods in place of a controller of that Kind.
	Operator *Operator
}

// Priority is that of the workload's pods.
func (w *Workload) Priority() int32 {
	if p := w.Template.Spec.Priority; p != nil {
		return *p
	}
	return 0
}

// Grace is the termination grace period of the workload's pods.
func (w *Workload) Grace() time.Duration {
	return time.Duration(min(*w.Template.Spec.TerminationGracePeriodSeconds, 1<<32)) * time.Second
}

// Requests is what one pod takes of a node, with its init containers, sidecars and overhead.
func (w *Workload) Requests() corev1.ResourceList {
	return resourcehelper.PodRequests(&corev1.Pod{Spec: w.Template.Spec}, resourcehelper.PodResourcesOptions{})
}

// SelectedBy reports whether a selector matches the workload's pods. Nil matches none.
func (w *Workload) SelectedBy(selector *metav1.LabelSelector) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(w.Template.Labels))
}

// Cluster is all that a scenario puts in Kubernetes at the start, but for the nodes.
type Cluster struct {
	Workloads []*Workload
	Budgets   []*Budget
	Scalers   []*Scaler
	// Replaced holds the workloads whose place an apply step has taken.
	Replaced []*Workload
	// Namespaces holds the labels of each.
	Namespaces      map[string]map[string]string
	ConfigMaps      []*corev1.ConfigMap
	PriorityClasses []*schedulingv1.PriorityClass
	StorageClasses  []*storagev1.StorageClass
	Volumes         []*corev1.PersistentVolume
	Claims          []*corev1.PersistentVolumeClaim
	Pools           []*karpenter.NodePool
	// NodeClasses has one for every pool.
	NodeClasses []*karpenter.EC2NodeClass
	Overlays    []*karpenter.NodeOverlay
	Roles       Roles
	// Definitions are those of the custom resources that the autoscaler brings.
	Definitions []*crd.Definition
	// Defined are the custom resources among the scenario's objects.
	Defined []Defined
	// Problems are mistakes and warnings. With a mistake among them, the rest is only a best effort.
	Problems []catalog.Problem

	scenario *scenarios.Scenario
	groups   []scenarios.Group
	naming   nodeshape.Naming
	// owners finds a workload by its namespace and Owner, and claimPaths says where each claim stands.
	owners     map[[2]string]*Workload
	claimPaths map[*corev1.PersistentVolumeClaim]string
}

// Budget is a disruption budget, and the workloads that it covers.
type Budget struct {
	*policyv1.PodDisruptionBudget
	Covers []*Workload
	path   string
}

// Resolve works out what a scenario's workloads and objects mean on a cloud.
func Resolve(sc *scenarios.Scenario, naming nodeshape.Naming) *Cluster {
	c := &Cluster{scenario: sc, groups: sc.AllGroups(), naming: naming, Namespaces: map[string]map[string]string{}}
	for _, name := range []string{
		metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem,
	} {
		c.addNamespace(name, nil)
	}
	for i, w := range sc.Workloads {
		c.addShort(fmt.Sprintf("workloads[%d]", i), w)
	}
	short := len(c.Workloads)
	c.addDefinitions()
	for i, o := range sc.Objects {
		if path := fmt.Sprintf("objects[%d]", i); !c.addCustom(path, o) {
			c.addObject(path, o)
		}
	}
	c.supplyClasses()
	c.nameWorkloads(short)
	c.admitStorage(c.Claims, c.claimPaths)
	for _, w := range c.Workloads[short:] {
		c.Admit(w)
	}
	c.applyBudgets()
	c.aimScalers()
	return c
}

func (c *Cluster) addNamespace(name string, given map[string]string) {
	c.Namespaces[name] = labels.Merge(c.Namespaces[name], labels.Merge(given, labels.Set{corev1.LabelMetadataName: name}))
}

func (c *Cluster) refuse(path, format string, args ...any) {
	c.Problems = append(c.Problems, catalog.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

func (c *Cluster) warn(path, format string, args ...any) {
	c.Problems = append(c.Problems, catalog.Problem{Path: path, Message: fmt.Sprintf(format, args...), Warning: true})
}

// ExtendedResources names, in order, what the workload's pods ask for besides processors and memory.
func (w *Workload) ExtendedResources() (names []string) {
	for _, name := range sortedKeys(w.Requests()) {
		if name != corev1.ResourceCPU && name != corev1.ResourceMemory {
			names = append(names, string(name))
		}
	}
	return names
}
