package manifest

import (
	"cmp"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// WorkloadLabel is what the owner and the budget of a short workload select its pods by.
const WorkloadLabel = "app"

func (c *Cluster) addShort(path string, short scenarios.Workload) {
	labels := map[string]string{WorkloadLabel: short.Name}
	w := &Workload{
		Name: short.Name, Owner: short.Name, Namespace: cmp.Or(short.Namespace, wellknown.WorkloadNamespace),
		Path: path, SpecPath: path, Kind: ReplicaSet, Replicas: short.Replicas, StartOn: short.StartOn,
		Selector: &metav1.LabelSelector{MatchLabels: labels}, RunFor: short.RunFor,
		StartTime: *cmp.Or(short.StartTime, new(defaultStartTime)),
		StopTime:  *cmp.Or(short.StopTime, new(defaultStopTime)),
	}
	w.Template.Labels, w.Template.Annotations, w.Template.Spec = labels, short.Annotations, c.shortSpec(short, w)
	switch {
	case short.DaemonSet:
		w.Kind, w.Replicas, w.Strategy = DaemonSet, 0, daemonSetStrategy(appsv1.DaemonSetSpec{})
	case short.RunFor > 0:
		w.Kind, w.Template.Spec.RestartPolicy = Job, corev1.RestartPolicyNever
	default:
		w.StatesReplicas, w.Strategy = true, deploymentStrategy(appsv1.DeploymentSpec{})
	}
	w.labelFirstRevision()
	c.addDefaults(w)
	c.addNamespace(w.Namespace, nil)
	c.Workloads = append(c.Workloads, w)
	if short.MinAvailable != nil || short.MaxUnavailable != nil {
		c.Budgets = append(c.Budgets, &Budget{path: path, PodDisruptionBudget: &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Name: w.Owner, Namespace: w.Namespace, Labels: labels},
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector: w.Selector, MinAvailable: amount(short.MinAvailable), MaxUnavailable: amount(short.MaxUnavailable),
			},
		}})
	}
}

func (c *Cluster) shortSpec(short scenarios.Workload, w *Workload) corev1.PodSpec {
	grace := *cmp.Or(short.GracePeriod, new(max(defaultGrace, w.StopTime)))
	main := corev1.Container{Name: "main", Image: short.Name}
	main.Resources.Requests = ResourceList(short.CPU, short.Memory, short.Resources)
	if len(short.Resources) > 0 {
		// An extended resource's request must equal its limit.
		main.Resources.Limits = ResourceList(0, 0, short.Resources)
	}
	spec := corev1.PodSpec{
		Containers:   []corev1.Container{main},
		NodeSelector: c.naming.NodeSelector(c.groups, short),
		Priority: new(
			int32(short.Priority),
		),
		TerminationGracePeriodSeconds: new(int64((grace + time.Second - 1) / time.Second)),
	}
	if short.Spread > 0 {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: int32(short.Spread), TopologyKey: wellknown.ZoneLabel, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: w.Selector,
		}}
	}
	if key := map[string]string{"node": corev1.LabelHostname, "zone": wellknown.ZoneLabel}[short.AntiAffinity]; key != "" {
		apart := []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: w.Selector}}
		spec.Affinity = &corev1.Affinity{
			PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: apart},
		}
	}
	if short.LocalStorage {
		spec.Volumes = []corev1.Volume{{Name: "scratch"}}
		spec.Volumes[0].EmptyDir = &corev1.EmptyDirVolumeSource{}
	}
	for _, t := range short.Tolerations {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key: t.Key, Operator: corev1.TolerationOperator(t.Operator), Value: t.Value,
			Effect: corev1.TaintEffect(t.Effect), TolerationSeconds: t.TolerationSeconds,
		})
	}
	return spec
}

func amount(a *scenarios.Amount) *intstr.IntOrString {
	switch {
	case a == nil:
		return nil
	case a.Percent:
		return new(intstr.FromString(strconv.Itoa(a.Value) + "%"))
	}
	return new(intstr.FromInt32(int32(a.Value)))
}

// ResourceList returns amounts in Kubernetes' form. It leaves out processors or memory that are 0.
func ResourceList(cpu scenarios.MilliCPU, memory scenarios.Bytes, others map[string]int) corev1.ResourceList {
	resources := corev1.ResourceList{}
	for name, amount := range others {
		resources[corev1.ResourceName(name)] = *resource.NewQuantity(int64(amount), resource.DecimalSI)
	}
	if cpu > 0 {
		resources[corev1.ResourceCPU] = *resource.NewMilliQuantity(int64(cpu), resource.DecimalSI)
	}
	if memory > 0 {
		resources[corev1.ResourceMemory] = *resource.NewQuantity(int64(memory), resource.BinarySI)
	}
	return resources
}
