package manifest

import (
	"cmp"
	"regexp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/scenarios"
)

func (c *Cluster) addObject(path string, o scenarios.Object) {
	if _, known := Kinds[o.Kind]; !known {
		c.refuse(path+".kind", "objects takes no %s", o.Kind)
		return
	}
	typed, err := Typed(o)
	if err != nil {
		c.refuse(path, "this is not a valid %s: %v", o.Kind, err)
		return
	}
	if Kinds[o.Kind].Namespaced {
		c.addNamespace(typed.GetNamespace(), nil)
	}
	switch typed := typed.(type) {
	case *corev1.ConfigMap:
		typed.Data = o.Data
		c.ConfigMaps = append(c.ConfigMaps, typed)
	case *corev1.Namespace:
		c.addNamespace(typed.Name, typed.Labels)
	case *policyv1.PodDisruptionBudget:
		c.Budgets = append(c.Budgets, &Budget{PodDisruptionBudget: typed, path: path})
	case *schedulingv1.PriorityClass:
		c.PriorityClasses = append(c.PriorityClasses, typed)
	case *storagev1.StorageClass:
		c.addStorageClass(typed)
	case *corev1.PersistentVolume:
		c.addVolume(path, typed)
	case *corev1.PersistentVolumeClaim:
		c.Claims = append(c.Claims, typed)
	case *karpenter.NodePool:
		c.addPool(path, typed)
	case *karpenter.NodeOverlay:
		c.addOverlay(path, typed)
	case *karpenter.EC2NodeClass:
		c.addClass(path, typed)
	default:
		w := WorkloadOf(typed)
		w.Path, w.SpecPath = path, path+".spec.template.spec"
		if w.Kind == Bare {
			w.SpecPath = path + ".spec"
			// A pasted pod names a node of the cluster that it came from.
			w.Template.Spec.NodeName = ""
		}
		c.checkOwner(w)
		c.readAnnotations(w, labels.Merge(w.Template.Annotations, typed.GetAnnotations()))
		c.Workloads = append(c.Workloads, w)
	}
}

// WorkloadOf returns the workload of a pod or of a controller of pods, before admission.
func WorkloadOf(o metav1.Object) *Workload {
	w := &Workload{Name: o.GetName(), Owner: o.GetName(), Namespace: o.GetNamespace()}
	orOne := func(n *int32) int { return int(*cmp.Or(n, new(int32(1)))) }
	switch o := o.(type) {
	case *appsv1.Deployment:
		w.Kind, w.Replicas, w.Selector, w.Template = ReplicaSet, orOne(o.Spec.Replicas), o.Spec.Selector, o.Spec.Template
	case *appsv1.ReplicaSet:
		w.Kind, w.Replicas, w.Selector, w.Template = ReplicaSet, orOne(o.Spec.Replicas), o.Spec.Selector, o.Spec.Template
	case *appsv1.StatefulSet:
		w.Kind, w.Replicas, w.Selector, w.Template = StatefulSet, orOne(o.Spec.Replicas), o.Spec.Selector, o.Spec.Template
		w.ClaimTemplates, w.Ordered = o.Spec.VolumeClaimTemplates, o.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	case *appsv1.DaemonSet:
		w.Kind, w.Selector, w.Template = DaemonSet, o.Spec.Selector, o.Spec.Template
	case *batchv1.Job:
		w.Kind, w.Replicas, w.Template = Job, orOne(o.Spec.Parallelism), o.Spec.Template
		if o.Spec.Completions != nil {
			w.Replicas = min(w.Replicas, int(*o.Spec.Completions))
			w.Backlog = int(*o.Spec.Completions) - w.Replicas
		}
		if o.Spec.Suspend != nil && *o.Spec.Suspend {
			w.Replicas = 0
		}
		own := labels.Set{batchv1.JobNameLabel: o.Name, "job-name": o.Name}
		w.Selector, w.Template.Labels = &metav1.LabelSelector{MatchLabels: own}, labels.Merge(w.Template.Labels, own)
	case *corev1.Pod:
		w.Kind, w.Replicas, w.Template = Bare, 1, corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec}
	}
	return w
}

func (c *Cluster) checkOwner(w *Workload) {
	if w.Replicas < 0 {
		c.refuse(w.Path+".spec.replicas", "%s wants a negative number of pods", w.Name)
	}
	if w.Selector != nil && !w.SelectedBy(w.Selector) {
		c.refuse(w.Path+".spec.selector", "the selector of %s does not match the labels of its template", w.Name)
	}
	if w.Selector == nil && w.Kind != Bare {
		w.Selector = &metav1.LabelSelector{MatchLabels: w.Template.Labels}
	}
}

var numbered = regexp.MustCompile(`^(.*)-\d+$`)

// nameWorkloads tells apart those of one name. The short ones, which come first, keep theirs.
func (c *Cluster) nameWorkloads(short int) {
	uses, owners := map[string]int{}, map[[2]string]*Workload{}
	for i, w := range c.Workloads {
		uses[w.Owner]++
		key := [2]string{w.Namespace, w.Owner}
		if owners[key] != nil && i >= short {
			c.refuse(w.Path+".metadata.name", "there is already a workload named %q in %s; rename one", w.Owner, w.Namespace)
		}
		owners[key] = w
	}
	for _, w := range c.Workloads[short:] {
		if uses[w.Owner] > 1 {
			w.Name = w.Namespace + "/" + w.Owner
		}
		if match := numbered.FindStringSubmatch(w.Owner); match != nil && w.Kind == Bare {
			if other := owners[[2]string{w.Namespace, match[1]}]; other != nil && other.Kind != Bare {
				c.refuse(w.Path+".metadata.name", "%s gives such names to its own pods; rename this one", other.Owner)
			}
		}
	}
}

func (c *Cluster) applyBudgets() {
	var selectors Selectors[*Budget]
	named := map[[2]string]bool{}
	for _, b := range c.Budgets {
		c.checkBudget(b)
		key := [2]string{b.Namespace, b.Name}
		if named[key] && strings.HasPrefix(b.path, "objects") {
			c.refuse(b.path+".metadata.name", "there is already a budget named %q in %s", b.Name, b.Namespace)
		}
		named[key] = true
		selectors.Add(b.Namespace, b.Spec.Selector, b)
	}
	for _, w := range c.Workloads {
		for _, b := range selectors.Matching(w.Namespace, w.Template.Labels) {
			b.Covers, w.Budgeted = append(b.Covers, w), true
		}
	}
	for _, b := range c.Budgets {
		if len(b.Covers) == 0 {
			c.warn(b.path, "the budget %s selects no pod in the namespace %s", b.Name, b.Namespace)
		}
	}
}

func (c *Cluster) checkBudget(b *Budget) {
	if b.Spec.MinAvailable != nil && b.Spec.MaxUnavailable != nil {
		c.refuse(b.path, "a budget takes minAvailable or maxUnavailable, not both")
	}
	limit := cmp.Or(b.Spec.MinAvailable, b.Spec.MaxUnavailable, &intstr.IntOrString{})
	if n, err := intstr.GetScaledValueFromIntOrPercent(limit, 100, true); err != nil || n < 0 {
		c.refuse(b.path+".spec", "%q is neither a count nor a percentage", limit)
	}
	c.checkSelector(b.path+".spec.selector", b.Spec.Selector)
}
