package apiserver

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// create hands a client's new pod to the world's scheduler.
func (m *podMirror) create(o Object) (*revision, error) {
	pod, w := o.(*corev1.Pod), m.api.world
	if len(pod.Spec.Containers) == 0 {
		missing := field.Required(field.NewPath("spec", "containers"), "")
		return nil, apierrors.NewInvalid(m.table.groupKind(), pod.Name, field.ErrorList{missing})
	}
	r, err := w.AdmitBarePod(pod)
	if err != nil {
		return nil, err
	}
	node := w.Node(pod.Spec.NodeName)
	if pod.Spec.NodeName != "" && (node == nil || node.Free().Holds(r.Request) == 0) {
		return nil, fmt.Errorf("a pod for the node %q, which is missing or has no room, is not modelled", pod.Spec.NodeName)
	}
	m.api.workloads.owners[r] = &owner{references: pod.OwnerReferences}
	m.api.Cluster.CreateBarePod(r, node)
	return m.table.get(pod.Namespace, pod.Name), nil
}
