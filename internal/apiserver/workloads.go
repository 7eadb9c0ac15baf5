package apiserver

import (
	"slices"
	"strconv"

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
	api          *API
	tables       map[manifest.Kind]*table
	replicaSets  Store[*appsv1.ReplicaSet]
	statefulSets Store[*appsv1.StatefulSet]
	daemonSets   Store[*appsv1.DaemonSet]
	jobs         Store[*batchv1.Job]
	budgets      Store[*policyv1.PodDisruptionBudget]
	owners       map[*world.Revision]*owner
	// statuses holds what was last stored of each budget.
	statuses map[*world.Budget]storedBudget
}

type storedBudget struct {
	world.BudgetStatus
	manifest   *policyv1.PodDisruptionBudget
	generation int64
}

// owner is the object that controls some pods.
type owner struct {
	meta       metav1.ObjectMeta
	references []metav1.OwnerReference
	// shown and replicas are what was last stored of it.
	shown    *world.Revision
	replicas int
}

func newWorkloadMirror(a *API) *workloadMirror {
	const apps, policy = appsv1.GroupName, policyv1.GroupName
	m := &workloadMirror{
		api:          a,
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
		owners:   map[*world.Revision]*owner{},
		statuses: map[*world.Budget]storedBudget{},
	}
	m.tables = map[manifest.Kind]*table{
		manifest.ReplicaSet: m.replicaSets.table, manifest.StatefulSet: m.statefulSets.table,
		manifest.DaemonSet: m.daemonSets.table, manifest.Job: m.jobs.table,
	}
	a.manifests = append(a.manifests, func() {
		for _, b := range a.world.Budgets {
			m.syncBudget(b)
		}
	})
	return m
}

// ownerOf returns one owner for all the revisions that have the same controller.
func (m *workloadMirror) ownerOf(r *world.Revision) *owner {
	if o := m.owners[r]; o != nil {
		return o
	}
	for _, other := range r.Of.Revisions {
		if o := m.owners[other]; o != nil && other.Controller == r.Controller {
			m.owners[r] = o
			return o
		}
	}
	o := &owner{meta: m.api.preloadedMeta("workload", metav1.ObjectMeta{
		Name: r.Controller, Namespace: r.Namespace, Labels: r.Template.Labels,
	})}
	if w := m.api.world; w.Started() {
		o.meta.CreationTimestamp = w.Timestamp(r.Created)
		o.meta.UID = uid(w, "workload/"+strconv.Itoa(r.Number), r.Namespace, r.Controller)
	}
	if r.Operator != nil {
		o.meta.Name = r.Owner
		o.references = []metav1.OwnerReference{*metav1.NewControllerRef(&o.meta, r.Operator.GroupVersionKind)}
	} else if t := m.tables[r.Kind]; t != nil {
		o.references = []metav1.OwnerReference{*metav1.NewControllerRef(&o.meta, t.groupVersion().WithKind(t.Kind))}
	}
	m.owners[r] = o
	return o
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
	for _, r := range wl.Revisions {
		if r.Controller != "" && (r == wl.Revision || r.Controller != wl.Controller) {
			m.syncOwner(r)
		}
		m.syncBudgets(r)
	}
}

// retire deletes a ReplicaSet or a Job that has gone.
func (m *workloadMirror) retire(r *world.Revision) {
	o := m.owners[r]
	delete(m.owners, r)
	shared := slices.ContainsFunc(
		r.Of.Revisions,
		func(other *world.Revision) bool { return other.Controller == r.Controller },
	)
	if o != nil && o.shown != nil && !shared {
		m.tables[r.Kind].remove(m.tables[r.Kind].get(r.Namespace, r.Controller))
	}
	m.syncBudgets(r)
}

func (m *workloadMirror) syncOwner(wl *world.Revision) {
	o, replicas := m.ownerOf(wl), int32(wl.Replicas)
	// An operator's own object is not served.
	if wl.Operator != nil || o.shown == wl && o.replicas == wl.Replicas {
		return
	}
	o.shown, o.replicas = wl, wl.Replicas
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
		selector := wl.Selector
		if key := appsv1.DefaultDeploymentUniqueLabelKey; wl.Deployment() {
			selector = metav1.CloneSelectorAndAddLabel(selector, key, wl.Template.Labels[key])
		}
		m.replicaSets.Put(&appsv1.ReplicaSet{
			ObjectMeta: o.meta,
			Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selector, Template: wl.Template},
			Status:     appsv1.ReplicaSetStatus{Replicas: replicas, ObservedGeneration: o.meta.Generation},
		})
	}
}

func (m *workloadMirror) syncBudgets(r *world.Revision) {
	for _, b := range r.Budgets {
		m.syncBudget(b)
	}
}

func (m *workloadMirror) syncBudget(b *world.Budget) {
	stored := m.statuses[b]
	now := storedBudget{b.Now(), b.PodDisruptionBudget, stored.generation}
	if now.Uncounted {
		now.BudgetStatus = world.BudgetStatus{}
	}
	if stored == now {
		return
	}
	if stored.manifest != now.manifest {
		now.generation++
	}
	m.statuses[b] = now
	m.budgets.table.putLazily(b.Namespace, b.Name, func() Object {
		meta := m.api.preloadedMeta("budget", now.manifest.ObjectMeta)
		meta.Generation = now.generation
		return &policyv1.PodDisruptionBudget{
			ObjectMeta: meta,
			Spec:       now.manifest.Spec,
			Status: policyv1.PodDisruptionBudgetStatus{
				ObservedGeneration: now.generation, DisruptionsAllowed: int32(now.Allowed),
				CurrentHealthy: int32(now.Healthy), DesiredHealthy: int32(now.Desired), ExpectedPods: int32(now.Expected),
			},
		}
	})
}
