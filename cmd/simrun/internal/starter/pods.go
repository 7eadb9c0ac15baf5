package starter

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/simrun/simrun/scenarios"
)

const (
	safeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	scaleUpDelay = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay"
)

// shape is all that pods must share to be one workload.
type shape struct {
	Namespace, Owner string
	Daemon           bool
	Requests         corev1.ResourceList
	NodeSelector     map[string]string
	Affinity         *corev1.NodeSelector
	Tolerations      []corev1.Toleration
	Priority         int32
	Spread           int32
	Annotations      map[string]string
	LocalStorage     bool
}

type likePods struct {
	shape
	// labels are the first pod's, for disruption budgets to select by.
	labels map[string]string
	// onNode counts them by node, and the pending ones under "".
	onNode map[string]int
}

func (d *Dump) addPod(p *corev1.Pod) {
	id := p.Namespace + "/" + p.Name
	if p.DeletionTimestamp != nil || p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed ||
		d.seenPods[id] {
		return
	}
	d.seenPods[id] = true
	d.running = cmp.Or(d.running, programIn(&p.Spec))
	s := shapeOf(p)
	d.noteLosses(p, s)
	// A shape is plain data, so it always has a JSON form.
	key, _ := json.Marshal(s)
	like := d.pods[string(key)]
	if like == nil {
		like = &likePods{shape: s, labels: p.Labels, onNode: map[string]int{}}
		d.pods[string(key)] = like
	}
	like.onNode[p.Spec.NodeName]++
}

func shapeOf(p *corev1.Pod) shape {
	s := shape{
		Namespace:    p.Namespace,
		Requests:     podresource.PodRequests(p, podresource.PodResourcesOptions{}),
		NodeSelector: p.Spec.NodeSelector,
		Tolerations:  p.Spec.Tolerations,
		Annotations:  only(p.Annotations, safeToEvict, scaleUpDelay),
	}
	switch owner := metav1.GetControllerOfNoCopy(p); {
	case owner == nil:
		s.Owner = "bare-pods"
		s.Annotations[safeToEvict] = cmp.Or(s.Annotations[safeToEvict], "false")
	case owner.Kind == "Node":
		s.Owner, s.Daemon = strings.TrimSuffix(p.Name, "-"+p.Spec.NodeName), true
	case owner.Kind == "Job":
		s.Owner = "jobs"
	default:
		s.Owner, s.Daemon = strings.TrimSuffix(owner.Name, "-"+p.Labels["pod-template-hash"]), owner.Kind == "DaemonSet"
	}
	if p.Spec.Priority != nil {
		s.Priority = *p.Spec.Priority
	}
	if s.Daemon {
		// Its affinity names its own node, and it never holds one up.
		s.Annotations = nil
		return s
	}
	if a := p.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		s.Affinity = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for _, rule := range p.Spec.TopologySpreadConstraints {
		if rule.TopologyKey == corev1.LabelTopologyZone && rule.WhenUnsatisfiable == corev1.DoNotSchedule {
			s.Spread = rule.MaxSkew
		}
	}
	safe := strings.Split(p.Annotations[safeToEvict+"-local-volumes"], ",")
	s.LocalStorage = slices.ContainsFunc(p.Spec.Volumes, func(v corev1.Volume) bool {
		return !slices.Contains(safe, v.Name) &&
			(v.HostPath != nil || v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory)
	})
	return s
}

// noteLosses lists what decides where a real pod goes, and has no place in a scenario.
func (d *Dump) noteLosses(p *corev1.Pod, s shape) {
	a := cmp.Or(p.Spec.Affinity, &corev1.Affinity{})
	for what, lost := range map[string]bool{
		"required affinity and anti-affinity between pods is dropped": a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 ||
			a.PodAntiAffinity != nil && len(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0,
		"preferences for nodes, and spread that is soft or not over zones, are dropped": a.NodeAffinity != nil && len(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0 ||
			len(p.Spec.TopologySpreadConstraints) > int(min(s.Spread, 1)),
		"volumes no longer tie pods to a zone": slices.ContainsFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }),
		"host ports no longer keep pods apart": slices.ContainsFunc(p.Spec.Containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
		}),
		"resource claims are dropped":                                len(p.Spec.ResourceClaims) > 0,
		"jobs never finish, unless you give them runFor":             s.Owner == "jobs",
		"pods that may not preempt can do so":                        p.Spec.PreemptionPolicy != nil && *p.Spec.PreemptionPolicy == corev1.PreemptNever,
		"pods leave kube-system, so they no longer hold their nodes": p.Namespace == metav1.NamespaceSystem,
	} {
		if lost && !s.Daemon {
			d.notes.add(what, s.String())
		}
	}
}

func (s shape) String() string { return s.Namespace + "/" + s.Owner }

// tolerations leaves out those that Kubernetes adds by itself, and simrun does too.
func (s shape) tolerations() (kept []scenarios.Toleration) {
	for _, t := range s.Tolerations {
		byDefault := strings.HasPrefix(t.Key, "node.kubernetes.io/") &&
			(s.Daemon || t.TolerationSeconds != nil && *t.TolerationSeconds == 300)
		if !byDefault &&
			(t.Operator == "" || t.Operator == corev1.TolerationOpEqual || t.Operator == corev1.TolerationOpExists) {
			kept = append(kept, scenarios.Toleration{
				Key:               t.Key,
				Operator:          string(t.Operator),
				Value:             t.Value,
				Effect:            string(t.Effect),
				TolerationSeconds: t.TolerationSeconds,
			})
		}
	}
	return kept
}
