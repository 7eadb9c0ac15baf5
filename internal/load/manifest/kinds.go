package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/scenarios"
)

// ObjectKind is a kind that a scenario's objects can have.
type ObjectKind struct {
	APIVersion string
	// Type is its struct in Kubernetes' API.
	Type       reflect.Type
	Namespaced bool
}

// Kinds holds every such kind by its name.
var Kinds = map[string]ObjectKind{
	"ClusterRole":             {rolesVersion, reflect.TypeFor[rbacv1.ClusterRole](), false},
	"ClusterRoleBinding":      {rolesVersion, reflect.TypeFor[rbacv1.ClusterRoleBinding](), false},
	"ConfigMap":               {"v1", reflect.TypeFor[corev1.ConfigMap](), true},
	"CronJob":                 {"batch/v1", reflect.TypeFor[batchv1.CronJob](), true},
	"DaemonSet":               {"apps/v1", reflect.TypeFor[appsv1.DaemonSet](), true},
	"Deployment":              {"apps/v1", reflect.TypeFor[appsv1.Deployment](), true},
	karpenter.ClassKind:       {karpenter.AWSGroup + "/v1", reflect.TypeFor[karpenter.EC2NodeClass](), false},
	karpenter.OverlayKind:     {karpenter.Group + "/v1alpha1", reflect.TypeFor[karpenter.NodeOverlay](), false},
	karpenter.PoolKind:        {karpenter.Group + "/v1", reflect.TypeFor[karpenter.NodePool](), false},
	"HorizontalPodAutoscaler": {"autoscaling/v2", reflect.TypeFor[HorizontalPodAutoscaler](), true},
	"Job":                     {"batch/v1", reflect.TypeFor[batchv1.Job](), true},
	"Namespace":               {"v1", reflect.TypeFor[corev1.Namespace](), false},
	"PersistentVolume":        {"v1", reflect.TypeFor[corev1.PersistentVolume](), false},
	"PersistentVolumeClaim":   {"v1", reflect.TypeFor[corev1.PersistentVolumeClaim](), true},
	"Pod":                     {"v1", reflect.TypeFor[corev1.Pod](), true},
	"PodDisruptionBudget":     {"policy/v1", reflect.TypeFor[policyv1.PodDisruptionBudget](), true},
	"PriorityClass":           {"scheduling.k8s.io/v1", reflect.TypeFor[schedulingv1.PriorityClass](), false},
	"ReplicaSet":              {"apps/v1", reflect.TypeFor[appsv1.ReplicaSet](), true},
	"Role":                    {rolesVersion, reflect.TypeFor[rbacv1.Role](), true},
	"RoleBinding":             {rolesVersion, reflect.TypeFor[rbacv1.RoleBinding](), true},
	"StatefulSet":             {"apps/v1", reflect.TypeFor[appsv1.StatefulSet](), true},
	"StorageClass":            {"storage.k8s.io/v1", reflect.TypeFor[storagev1.StorageClass](), false},
}

// KindNames lists the kinds in order.
func KindNames() []string { return slices.Sorted(maps.Keys(Kinds)) }

// Typed returns an object as a pointer to its struct in Kubernetes' API. Its kind must be one of Kinds.
func Typed(o scenarios.Object) (metav1.Object, error) {
	kind := Kinds[o.Kind]
	typed := reflect.New(kind.Type).Interface().(metav1.Object)
	if len(o.Body) > 0 {
		if err := json.Unmarshal(o.Body, typed); err != nil {
			return nil, err
		}
	}
	typed.SetName(o.Metadata.Name)
	typed.SetLabels(o.Metadata.Labels)
	typed.SetAnnotations(o.Metadata.Annotations)
	if kind.Namespaced {
		typed.SetNamespace(cmp.Or(o.Metadata.Namespace, metav1.NamespaceDefault))
	}
	return typed, nil
}

// ObjectOf is the reverse of Typed. It leaves out the status, and the fields that are not set.
func ObjectOf(typed metav1.Object) scenarios.Object {
	o := scenarios.Object{Kind: reflect.TypeOf(typed).Elem().Name(), Metadata: scenarios.ObjectMeta{
		Name:        typed.GetName(),
		Namespace:   typed.GetNamespace(),
		Labels:      typed.GetLabels(),
		Annotations: typed.GetAnnotations(),
	}}
	o.APIVersion = Kinds[o.Kind].APIVersion
	if Kinds[o.Kind].Namespaced {
		o.Metadata.Namespace = cmp.Or(o.Metadata.Namespace, metav1.NamespaceDefault)
	}
	// Kubernetes' structs always have a JSON form, and that is an object.
	data, _ := json.Marshal(typed)
	var body map[string]any
	_ = json.Unmarshal(data, &body)
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		delete(body, key)
	}
	dropUnset(body)
	if len(body) > 0 {
		o.Body, _ = json.Marshal(body)
	}
	return o
}

// dropUnset removes what Go writes for the fields of a struct that nobody has set.
func dropUnset(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropUnset(item)
		}
	case map[string]any:
		for key, inner := range value {
			dropUnset(inner)
			fields, isObject := inner.(map[string]any)
			optional := slices.Contains([]string{"metadata", "resources", "strategy", "updateStrategy"}, key)
			if inner == nil || isObject && key == "status" || isObject && len(fields) == 0 && optional ||
				key == "serviceName" && inner == "" {
				delete(value, key)
			}
		}
	}
}
