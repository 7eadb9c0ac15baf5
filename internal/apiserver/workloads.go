package apiserver

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/internal/world"
)

// workloadLabel is what owners and budgets select their pods by.
const workloadLabel = "app"

// workloadMirror keeps each workload's owner object and disruption budget.
type workloadMirror struct {
	replicaSets Store[*appsv1.ReplicaSet]
	daemonSets  Store[*appsv1.DaemonSet]
	jobs        Store[*batchv1.Job]
	budgets     Store[*policyv1.PodDisruptionBudget]
	owners      map[*world.Workload]*owner
}

// owner holds what a workload's objects share.
type owner struct {
	meta       metav1.ObjectMeta
	selector   *metav1.LabelSelector
	template   corev1.PodTemplateSpec
	references []metav1.OwnerReference
	budgetMeta metav1.ObjectMeta
	// budget is the status last stored.
	budget *world.Budget
}

func newWorkloadMirror(a *API) *workloadMirror {
	m := &workloadMirror{
		replicaSets: readOnly[appsv1.ReplicaSet](a, appsv1.GroupName, "replicasets", "ReplicaSet", namespaced),
		daemonSets:  readOnly[appsv1.DaemonSet](a, appsv1.GroupName, "daemonsets", "DaemonSet", namespaced),
		jobs:        readOnly[batchv1.Job](a, batchv1.GroupName, "jobs", "Job", namespaced),
		budgets: readOnly[policyv1.PodDisruptionBudget](
			a,
			policyv1.GroupName,
			"poddisruptionbudgets",
			"PodDisruptionBudget",
			namespaced,
		),
		owners: map[*world.Workload]*owner{},
	}
	for _, wl := range a.world.Workloads {
		m.owners[wl] = m.newOwner(a.world, wl)
	}
	return m
}

func (m *workloadMirror) newOwner(w *world.World, wl *world.Workload) *owner {
	name := wl.Spec.Name
	labels := map[string]string{workloadLabel: name}
	o := &owner{
		meta: metav1.ObjectMeta{
			Name:              name,
			Namespace:         site.WorkloadNamespace,
			UID:               types.UID(w.UUID("workload/" + name)),
			CreationTimestamp: Time(founded),
			Labels:            labels,
		},
		selector: &metav1.LabelSelector{MatchLabels: labels},
		template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: wl.Spec.Annotations},
			Spec:       podSpec(wl),
		},
	}
	o.budgetMeta = o.meta
	o.budgetMeta.UID, o.budgetMeta.Generation = types.UID(w.UUID("budget/"+name)), 1
	t := m.replicaSets.table
	if wl.Spec.DaemonSet {
		t = m.daemonSets.table
	} else if wl.Spec.RunFor > 0 {
		t = m.jobs.table
	}
	o.references = []metav1.OwnerReference{*metav1.NewControllerRef(&o.meta, t.groupVersion().WithKind(t.Kind))}
	return o
}

func podSpec(wl *world.Workload) corev1.PodSpec {
	spec := corev1.PodSpec{
		Containers: []corev1.Container{
			{
				Name:      "main",
				Image:     wl.Spec.Name,
				Resources: corev1.ResourceRequirements{Requests: ResourceList(wl.Request, wl.Spec.Resources)},
			},
		},
		RestartPolicy: corev1.RestartPolicyAlways, SchedulerName: corev1.DefaultSchedulerName, NodeSelector: wl.Selector,
		TerminationGracePeriodSeconds: new(int64(world.PodGrace.Seconds())), Priority: new(int32(wl.Spec.Priority)),
	}
	if len(wl.Spec.Resources) > 0 {
		// An extended resource's request must equal its limit.
		spec.Containers[0].Resources.Limits = ResourceList(world.Resources{}, wl.Spec.Resources)
	}
	if wl.Spec.Spread > 0 {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: int32(wl.Spec.Spread), TopologyKey: site.ZoneLabel, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{workloadLabel: wl.Spec.Name}},
		}}
	}
	if wl.Spec.RunFor > 0 {
		spec.RestartPolicy = corev1.RestartPolicyNever
	}
	for _, t := range wl.Tolerations {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key: t.Key, Operator: corev1.TolerationOperator(t.Operator), Value: t.Value,
			Effect: corev1.TaintEffect(t.Effect), TolerationSeconds: t.TolerationSeconds,
		})
	}
	return spec
}

func (m *workloadMirror) sync(wl *world.Workload) {
	o, replicas := m.owners[wl], int32(wl.Replicas)
	o.meta.Generation++
	switch {
	case wl.Spec.DaemonSet:
		m.daemonSets.Put(
			&appsv1.DaemonSet{ObjectMeta: o.meta, Spec: appsv1.DaemonSetSpec{Selector: o.selector, Template: o.template}},
		)
	case wl.Spec.RunFor > 0:
		m.jobs.Put(
			&batchv1.Job{
				ObjectMeta: o.meta,
				Spec:       batchv1.JobSpec{Parallelism: &replicas, Selector: o.selector, Template: o.template},
			},
		)
	default:
		m.replicaSets.Put(&appsv1.ReplicaSet{
			ObjectMeta: o.meta,
			Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: o.selector, Template: o.template},
			Status:     appsv1.ReplicaSetStatus{Replicas: replicas, ObservedGeneration: o.meta.Generation},
		})
	}
	m.syncBudget(wl)
}

func (m *workloadMirror) syncBudget(wl *world.Workload) {
	amount := wl.Spec.MinAvailable
	if amount == nil {
		return
	}
	o, b := m.owners[wl], wl.Budget()
	if o.budget != nil && *o.budget == b {
		return
	}
	o.budget = &b
	m.budgets.table.putLazily(site.WorkloadNamespace, wl.Spec.Name, func() Object {
		minimum := intstr.FromInt32(int32(amount.Value))
		if amount.Percent {
			minimum = intstr.FromString(strconv.Itoa(amount.Value) + "%")
		}
		return &policyv1.PodDisruptionBudget{
			ObjectMeta: o.budgetMeta,
			Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: &minimum, Selector: o.selector},
			Status: policyv1.PodDisruptionBudgetStatus{
				ObservedGeneration: 1, DisruptionsAllowed: int32(b.Allowed),
				CurrentHealthy: int32(b.Healthy), DesiredHealthy: int32(b.Desired), ExpectedPods: int32(b.Expected),
			},
		}
	})
}
