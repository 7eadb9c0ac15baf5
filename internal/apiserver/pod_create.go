package apiserver

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/simrun/simrun/scenarios"
)

// create hands a client's new pod to the world's scheduler.
func (m *podMirror) create(o Object) (*revision, error) {
	pod, w := o.(*corev1.Pod), m.api.world
	if len(pod.Spec.Containers) == 0 {
		missing := field.Required(field.NewPath("spec", "containers"), "")
		return nil, apierrors.NewInvalid(m.table.groupKind(), pod.Name, field.ErrorList{missing})
	}
	if name := unmodelledPlacement(&pod.Spec); name != "" {
		return nil, fmt.Errorf("a new pod's spec.%s is not modelled", name)
	}
	wl, err := w.NewBareWorkload(pod.Namespace, workloadOf(pod))
	if err != nil {
		return nil, err
	}
	node := w.Node(pod.Spec.NodeName)
	if pod.Spec.NodeName != "" && (node == nil || node.Free().Holds(wl.Request) == 0) {
		return nil, fmt.Errorf("a pod for the node %q, which is missing or has no room, is not modelled", pod.Spec.NodeName)
	}
	pod.Spec.NodeName, pod.Spec.Tolerations = "", podSpec(wl).Tolerations
	m.api.workloads.owners[wl] = &owner{
		template:   corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec},
		references: pod.OwnerReferences,
	}
	w.CreateBarePod(wl, node)
	return m.table.get(pod.Namespace, pod.Name), nil
}

// unmodelledPlacement names a field that decides where a pod goes, and that the scheduler would ignore.
func unmodelledPlacement(spec *corev1.PodSpec) string {
	usesHostPort := func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 })
	}
	switch {
	case spec.Affinity != nil:
		return "affinity"
	case len(spec.TopologySpreadConstraints) > 0:
		return "topologySpreadConstraints"
	case len(spec.SchedulingGates) > 0:
		return "schedulingGates"
	case spec.PriorityClassName != "":
		return "priorityClassName"
	case spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName:
		return "schedulerName"
	case slices.ContainsFunc(spec.Containers, usesHostPort):
		return "containers.ports.hostPort"
	case slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }):
		return "volumes.persistentVolumeClaim"
	}
	return ""
}

func workloadOf(pod *corev1.Pod) scenarios.Workload {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	spec := scenarios.Workload{
		Name: pod.Name, NodeSelector: pod.Spec.NodeSelector, Annotations: pod.Annotations,
		CPU: scenarios.MilliCPU(requests.Cpu().MilliValue()), Memory: scenarios.Bytes(requests.Memory().Value()),
		Resources: map[string]int{},
	}
	for name, amount := range requests {
		if strings.Contains(string(name), "/") {
			spec.Resources[string(name)] = int(amount.Value())
		}
	}
	if pod.Spec.Priority != nil {
		spec.Priority = scenarios.Priority(*pod.Spec.Priority)
	}
	for _, t := range pod.Spec.Tolerations {
		spec.Tolerations = append(spec.Tolerations, scenarios.Toleration{
			Key: t.Key, Operator: string(t.Operator), Value: t.Value,
			Effect: string(t.Effect), TolerationSeconds: t.TolerationSeconds,
		})
	}
	return spec
}
