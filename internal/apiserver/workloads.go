package apiserver

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// workloadMirror keeps each workload's owner object, and the disruption budgets.
type workloadMirror struct {
	replicaSets  Store[*appsv1.ReplicaSet]
	statefulSets Store[*appsv1.StatefulSet]
	daemonSets   Store[*appsv1.DaemonSet]
	jobs         Store[*batchv1.Job]
	budgets      Store[*policyv1.PodDisruptionBudget]
	owners       map[*world.Workload]*owner
	// statuses holds what was last stored of each budget.
	statuses map[*world.Budget]world.BudgetStatus
}

// owner holds what a workload's objects share.
type owner struct {
	meta       metav1.ObjectMeta
	references []metav1.OwnerReference
}

func newWorkloadMirror(a *API) *workloadMirror {
	const apps, policy = appsv1.GroupName, policyv1.GroupName
	m := &workloadMirror{
		replicaSets:  readOnly[appsv1.ReplicaSet](a, apps, "replicasets", "ReplicaSet", namespaced),
		statefulSets: readOnly[appsv1.StatefulSet](a, apps, "statefulsets", "StatefulSet", namespaced),
		daemonSets:   readOnly[appsv1.DaemonSet](a, apps, "daemonsets", "DaemonSet", namespaced),
		jobs:         readOnly[batchv1.Job](a, batchv1.GroupName, "jobs", "Job", namespaced),
		budgets: readOnly[policyv1.PodDisruptionBudget](
			a,
			policy,
			"poddisruptionbudgets",
			"PodDisruptionBudget",
			namespaced,
		),
		owners:   map[*world.Workload]*owner{},
		statuses: map[*world.Budget]world.BudgetStatus{},
	}
	tables := map[manifest.Kind]*table{
		manifest.ReplicaSet: m.replicaSets.table, manifest.StatefulSet: m.statefulSets.table,
		manifest.DaemonSet: m.daemonSets.table, manifest.Job: m.jobs.table,
	}
	for _, wl := range a.world.Workloads {
		o := &owner{meta: a.preloadedMeta("workload", metav1.ObjectMeta{
			Name: wl.Owner, Namespace: wl.Namespace, Labels: wl.Template.Labels,
		})}
		if t := tables[wl.Kind]; t != nil {
			o.references = []metav1.OwnerReference{*metav1.NewControllerRef(&o.meta, t.groupVersion().WithKind(t.Kind))}
		}
		m.owners[wl] = o
	}
	for _, b := range a.world.Budgets {
		b.ObjectMeta = a.preloadedMeta("budget", b.ObjectMeta)
		b.Generation = 1
		m.syncBudget(b)
	}
	return m
}

// preloadedMeta returns the metadata of an object that the cluster starts with.
func (a *API) preloadedMeta(kind string, meta metav1.ObjectMeta) metav1.ObjectMeta {
	meta.UID, meta.CreationTimestamp = uid(a.world, kind, meta.Namespace, meta.Name), a.world.Timestamp(founded)
	return meta
}

func uid(w *world.World, kind, namespace, name string) types.UID {
	if namespace != "" && namespace != metav1.NamespaceDefault {
		name = namespace + "/" + name
	}
	return types.UID(w.UUID(kind + "/" + name))
}

func (m *workloadMirror) sync(wl *world.Workload) {
	o, replicas := m.owners[wl], int32(wl.Replicas)
	o.meta.Generation++
	switch wl.Kind {
	case manifest.DaemonSet:
		spec := appsv1.DaemonSetSpec{Selector: wl.Selector, Template: wl.Template}
		m.daemonSets.Put(&appsv1.DaemonSet{ObjectMeta: o.meta, Spec: spec})
	case manifest.Job:
		spec := batchv1.JobSpec{Parallelism: &replicas, Selector: wl.Selector, Template: wl.Template}
		m.jobs.Put(&batchv1.Job{ObjectMeta: o.meta, Spec: spec})
	case manifest.StatefulSet:
		m.statefulSets.Put(&appsv1.StatefulSet{
			ObjectMeta: o.meta,
			Spec: appsv1.StatefulSetSpec{
				Replicas: &replicas, Selector: wl.Selector, Template: wl.Template, VolumeClaimTemplates: wl.ClaimTemplates,
			},
			Status: appsv1.StatefulSetStatus{Replicas: replicas, ObservedGeneration: o.meta.Generation},
		})
	case manifest.ReplicaSet:
		m.replicaSets.Put(&appsv1.ReplicaSet{
			ObjectMeta: o.meta,
			Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: wl.Selector, Template: wl.Template},
			Status:     appsv1.ReplicaSetStatus{Replicas: replicas, ObservedGeneration: o.meta.Generation},
		})
	}
	m.syncBudgets(wl)
}

func (m *workloadMirror) syncBudgets(wl *world.Workload) {
	for _, b := range wl.Budgets {
		m.syncBudget(b)
	}
}

func (m *workloadMirror) syncBudget(b *world.Budget) {
	now := b.Now()
	if stored, ever := m.statuses[b]; ever && stored == now {
		return
	}
	m.statuses[b] = now
	m.budgets.table.putLazily(b.Namespace, b.Name, func() Object {
		return &policyv1.PodDisruptionBudget{
			ObjectMeta: b.ObjectMeta,
			Spec:       b.Spec,
			Status: policyv1.PodDisruptionBudgetStatus{
				ObservedGeneration: 1, DisruptionsAllowed: int32(now.Allowed),
				CurrentHealthy: int32(now.Healthy), DesiredHealthy: int32(now.Desired), ExpectedPods: int32(now.Expected),
			},
		}
	})
}
