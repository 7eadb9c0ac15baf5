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
	"github.com/simrun/simrun/internal/prose"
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
	if IsOfRoles(o.Kind) {
		c.Roles.Add(path, typed)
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
		c.addClaim(path, typed)
	case *HorizontalPodAutoscaler:
		c.addScaler(path, typed)
	case *karpenter.NodePool:
		c.addPool(path, typed)
	case *karpenter.NodeOverlay:
		c.addOverlay(path, typed)
	case *karpenter.EC2NodeClass:
		c.addClass(path, typed)
	default:
		c.addWorkload(path, typed)
	}
}

func (c *Cluster) addWorkload(path string, o metav1.Object) {
	w := WorkloadOf(o)
	w.Path, w.SpecPath = path, path+".spec.template.spec"
	annotations := w.Template.Annotations
	switch o := o.(type) {
	case *corev1.Pod:
		w.SpecPath = path + ".spec"
		// A pasted pod names a node of the cluster that it came from.
		w.Template.Spec.NodeName = ""
	case *batchv1.Job:
		c.checkJob(path+".spec", o.Spec)
	case *batchv1.CronJob:
		w.SpecPath, w.Cron = path+".spec.jobTemplate.spec.template.spec", c.readCron(path+".spec", o.Spec)
		annotations = labels.Merge(annotations, o.Spec.JobTemplate.Annotations)
		c.checkJob(path+".spec.jobTemplate.spec", o.Spec.JobTemplate.Spec)
	}
	c.checkOwner(w)
	c.checkStrategy(w)
	w.labelFirstRevision()
	c.readAnnotations(w, labels.Merge(annotations, o.GetAnnotations()))
	if w.Cron != nil && w.RunFor == 0 {
		const assumed = "nothing says how long the pods of the CronJob %s run, so they take %s; annotate it with %s"
		c.warn(path, assumed, w.Name, prose.Duration(defaultRunFor), RunForAnnotation)
		w.RunFor = defaultRunFor
	}
	c.Workloads = append(c.Workloads, w)
}

// WorkloadOf returns the workload of a pod or of a controller of pods, before admission.
func WorkloadOf(o metav1.Object) *Workload {
	w := &Workload{Name: o.GetName(), Owner: o.GetName(), Namespace: o.GetNamespace()}
	set := func(kind Kind, replicas *int32, selector *metav1.LabelSelector, template corev1.PodTemplateSpec) {
		w.Kind, w.Selector, w.Template = kind, selector, template
		w.Replicas, w.StatesReplicas = int(*cmp.Or(replicas, new(int32(1)))), replicas != nil
	}
	switch o := o.(type) {
	case *appsv1.Deployment:
		set(ReplicaSet, o.Spec.Replicas, o.Spec.Selector, o.Spec.Template)
		w.Strategy = deploymentStrategy(o.Spec)
	case *appsv1.ReplicaSet:
		set(ReplicaSet, o.Spec.Replicas, o.Spec.Selector, o.Spec.Template)
	case *appsv1.StatefulSet:
		set(StatefulSet, o.Spec.Replicas, o.Spec.Selector, o.Spec.Template)
		w.ClaimTemplates, w.Ordered = o.Spec.VolumeClaimTemplates, o.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
		w.Strategy = statefulSetStrategy(o.Spec)
	case *appsv1.DaemonSet:
		w.Kind, w.Selector, w.Template, w.Strategy = DaemonSet, o.Spec.Selector, o.Spec.Template, daemonSetStrategy(o.Spec)
	case *batchv1.Job:
		w.readJob(o.Spec)
	case *batchv1.CronJob:
		w.readJob(o.Spec.JobTemplate.Spec)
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
	c.owners = owners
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
	named := map[[2]string]bool{}
	for _, b := range c.Budgets {
		c.checkBudget(b)
		key := [2]string{b.Namespace, b.Name}
		if named[key] && strings.HasPrefix(b.path, "objects") {
			c.refuse(b.path+".metadata.name", "there is already a budget named %q in %s", b.Name, b.Namespace)
		}
		named[key] = true
	}
	c.coverWorkloads()
}

func (c *Cluster) coverWorkloads() {
	var selectors Selectors[*Budget]
	for _, b := range c.Budgets {
		b.Covers = nil
		selectors.Add(b.Namespace, b.Spec.Selector, b)
	}
	for _, w := range c.Workloads {
		for _, b := range selectors.Matching(w.Namespace, w.Template.Labels) {
			b.Covers, w.Budgeted = append(b.Covers, w), true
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
