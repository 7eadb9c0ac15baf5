package apiserver

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// founded is when the objects that a cluster starts with were made.
	founded = -24 * time.Hour

	namespaced    = true
	clusterScoped = false
)

// addHousekeeping adds the resources that clients keep for themselves, which mean nothing to the world.
func (a *API) addHousekeeping() {
	writes := []string{Create, Update, Patch, Delete}
	configMaps := Register(a, Resource{
		Version:       "v1",
		Name:          "configmaps",
		Kind:          "ConfigMap",
		Namespaced:    true,
		Writes:        writes,
		incidental:    true,
		advisory:      true,
		unconditional: true,
	}, Rules[*corev1.ConfigMap]{})
	show(a, &a.world.Manifests.ConfigMaps, func(o *corev1.ConfigMap) {
		configMaps.Put(&corev1.ConfigMap{Data: o.Data, ObjectMeta: a.preloadedMeta("configmap", o.ObjectMeta)})
	})
	Register(a, Resource{
		Group:      coordinationv1.GroupName,
		Version:    "v1",
		Name:       "leases",
		Kind:       "Lease",
		Namespaced: true,
		Writes:     writes,
		incidental: true,
		upsert:     true,
	}, Rules[*coordinationv1.Lease]{Written: func(_, l *coordinationv1.Lease) {
		var term time.Duration
		if holder, seconds := l.Spec.HolderIdentity, l.Spec.LeaseDurationSeconds; holder != nil && *holder != "" &&
			seconds != nil {
			term = time.Duration(*seconds) * time.Second
		}
		a.world.WriteLease(l.Namespace+"/"+l.Name, term)
	}})
	a.addEvents()
}

// addUnchanging adds the resources that a scheduler's plugins watch, and that only a step changes. Most are empty.
func (a *API) addUnchanging() {
	namespaces := readOnly[corev1.Namespace](a, "", "namespaces", "Namespace", clusterScoped)
	a.manifests = append(a.manifests, func() {
		for _, name := range slices.Sorted(maps.Keys(a.world.Manifests.Namespaces)) {
			meta := metav1.ObjectMeta{Name: name, Labels: a.world.Manifests.Namespaces[name]}
			if old := namespaces.Get("", name); old == nil || !maps.Equal(old.Labels, meta.Labels) {
				namespaces.Put(&corev1.Namespace{
					ObjectMeta: a.preloadedMeta("namespace", meta),
					Spec:       corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
					Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
				})
			}
		}
	})
	readOnly[corev1.ReplicationController](a, "", "replicationcontrollers", "ReplicationController", namespaced)
	readOnly[corev1.Service](a, "", "services", "Service", namespaced)
	readOnly[appsv1.Deployment](a, appsv1.GroupName, "deployments", "Deployment", namespaced)
	readOnly[resourcev1.DeviceClass](a, resourcev1.GroupName, "deviceclasses", "DeviceClass", clusterScoped)
	readOnly[resourcev1.ResourceClaim](a, resourcev1.GroupName, "resourceclaims", "ResourceClaim", namespaced)
	readOnly[resourcev1.ResourceSlice](a, resourcev1.GroupName, "resourceslices", "ResourceSlice", clusterScoped)
	priorities := readOnly[schedulingv1.PriorityClass](
		a,
		schedulingv1.GroupName,
		"priorityclasses",
		"PriorityClass",
		clusterScoped,
	)
	show(a, &a.world.Manifests.PriorityClasses, func(class *schedulingv1.PriorityClass) {
		o := *class
		o.ObjectMeta = a.preloadedMeta("priorityclass", o.ObjectMeta)
		priorities.Put(&o)
	})
	readOnly[storagev1.CSIDriver](a, storagev1.GroupName, "csidrivers", "CSIDriver", clusterScoped)
	readOnly[storagev1.CSIStorageCapacity](
		a,
		storagev1.GroupName,
		"csistoragecapacities",
		"CSIStorageCapacity",
		namespaced,
	)
	readOnly[storagev1.VolumeAttachment](a, storagev1.GroupName, "volumeattachments", "VolumeAttachment", clusterScoped)
}

func readOnly[T any, P pointer[T]](a *API, group, name, kind string, inNamespace bool) Store[P] {
	return Register[T](
		a,
		Resource{Group: group, Version: "v1", Name: name, Kind: kind, Namespaced: inNamespace},
		Rules[P]{},
	)
}

// show has put called once for each of a list of the scenario's objects, to which a step may add.
func show[T any](a *API, list *[]*T, put func(*T)) {
	shown := map[*T]bool{}
	a.manifests = append(a.manifests, func() {
		for _, o := range *list {
			if !shown[o] {
				shown[o] = true
				put(o)
			}
		}
	})
}

func (a *API) showManifests() {
	for _, put := range a.manifests {
		put()
	}
}
