package importer

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/load/manifest"
)

// likePods is the pods that become one workload.
type likePods struct {
	kind             manifest.Kind
	namespace, owner string
	// operator is the API version and the kind of an owner that is not one of Kubernetes' own.
	operator string
	// template has the labels that they all share, and lostLabels the keys of the others.
	template   corev1.PodTemplateSpec
	lostLabels map[string]bool
	// claims names the volumes that each pod of a StatefulSet has for itself.
	claims []string
	// onNode counts them by node, and the pending ones under "".
	onNode   map[string]int
	replicas int
	// highest is the greatest number in a pod's name.
	highest int
}

func (like *likePods) String() string { return like.namespace + "/" + like.owner }

// ownLabels are those that a controller gives to one pod, or to one revision.
var ownLabels = []string{
	"apps.kubernetes.io/pod-index", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-completion-index",
	"batch.kubernetes.io/job-name", "controller-revision-hash", "controller-uid", "job-name", "pod-template-generation",
	"pod-template-hash", "statefulset.kubernetes.io/pod-name",
}

// ownAnnotation matches those that tell of one pod, or one revision, and would part it from its like.
var ownAnnotation = regexp.MustCompile(`^(\w+\.)?kubernetes\.io/`)

func (d *Dump) addPod(p *corev1.Pod) {
	p.Namespace = cmp.Or(p.Namespace, metav1.NamespaceDefault)
	id := p.Namespace + "/" + p.Name
	if p.DeletionTimestamp != nil || p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed ||
		d.seenPods[id] {
		return
	}
	d.seenPods[id] = true
	d.running = cmp.Or(d.running, programIn(p.Namespace, &p.Spec))
	like := &likePods{namespace: p.Namespace, onNode: map[string]int{}, lostLabels: map[string]bool{}}
	like.kind, like.owner = ownerOf(p)
	like.operator = operatorOf(p)
	like.template = d.essence(corev1.PodTemplateSpec{ObjectMeta: p.ObjectMeta, Spec: p.Spec}, like)
	like.template.Spec.Volumes = slices.DeleteFunc(like.template.Spec.Volumes, func(v corev1.Volume) bool {
		own := like.kind == manifest.StatefulSet && v.PersistentVolumeClaim != nil &&
			v.PersistentVolumeClaim.ClaimName == v.Name+"-"+p.Name
		if own {
			like.claims = append(like.claims, v.Name)
		}
		return own
	})
	key := like.String() + " " + string(like.kind)
	// The pods of these two kinds must stay one workload, even in the middle of a rollout.
	if like.kind != manifest.StatefulSet && like.kind != manifest.DaemonSet {
		// A template is plain data, so it always has a JSON form.
		shape, _ := json.Marshal(corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Annotations: like.template.Annotations}, Spec: like.template.Spec,
		})
		key += string(shape)
	}
	if first := d.pods[key]; first == nil {
		d.pods[key] = like
	} else if like.kind == manifest.StatefulSet || like.kind == manifest.DaemonSet {
		d.reconcile(first, like)
	}
	d.pods[key].add(p, like.template.Labels)
}

// reconcile tells of a pod that differs from the first of its workload. What holds one of them then holds all.
func (d *Dump) reconcile(first, other *likePods) {
	own, others := &manifest.Workload{Template: first.template}, &manifest.Workload{Template: other.template}
	if !equality.Semantic.DeepEqual(own.Requests(), others.Requests()) {
		d.notes.add("pods of one StatefulSet or DaemonSet all ask for as much as the first", first.String())
	}
	if !maps.Equal(first.template.Annotations, other.template.Annotations) {
		d.notes.add("annotations that some pods of a StatefulSet or DaemonSet have are given to all", first.String())
		first.template.Annotations = labels.Merge(other.template.Annotations, first.template.Annotations)
	}
}

func (like *likePods) add(p *corev1.Pod, labels map[string]string) {
	like.onNode[p.Spec.NodeName]++
	like.replicas++
	ordinal, err := strconv.Atoi(strings.TrimPrefix(p.Name, like.owner+"-"))
	like.highest = max(like.highest, ordinal)
	if err == nil && like.kind == manifest.StatefulSet && like.operator == "" {
		like.replicas = max(like.replicas-1, ordinal+1)
	}
	for _, key := range slices.Concat(sortedKeys(labels), sortedKeys(like.template.Labels)) {
		if labels[key] != like.template.Labels[key] {
			like.lostLabels[key] = true
			delete(like.template.Labels, key)
		}
	}
}

var runSuffix = regexp.MustCompile(`-\d+$`)

// ownerOf takes a static pod for a DaemonSet's.
func ownerOf(p *corev1.Pod) (manifest.Kind, string) {
	switch owner := metav1.GetControllerOfNoCopy(p); {
	case owner == nil:
		return manifest.Bare, p.Name
	case operatorOf(p) != "":
		return operatedAs(p)
	case owner.Kind == "Node":
		return manifest.DaemonSet, strings.TrimSuffix(p.Name, "-"+p.Spec.NodeName)
	case owner.Kind == "Job":
		return manifest.Job, runSuffix.ReplaceAllString(owner.Name, "")
	case owner.Kind == "DaemonSet", owner.Kind == "StatefulSet":
		return manifest.Kind(owner.Kind), owner.Name
	default:
		return manifest.ReplicaSet, strings.TrimSuffix(owner.Name, "-"+p.Labels["pod-template-hash"])
	}
}

// essence keeps of a pod what decides where it goes, how long it takes and whether it may be evicted.
func (d *Dump) essence(pod corev1.PodTemplateSpec, like *likePods) (core corev1.PodTemplateSpec) {
	from, daemon := &pod.Spec, like.kind == manifest.DaemonSet
	core.Labels, core.Annotations = maps.Clone(pod.Labels), maps.Clone(pod.Annotations)
	maps.DeleteFunc(core.Labels, func(key, _ string) bool { return slices.Contains(ownLabels, key) })
	maps.DeleteFunc(core.Annotations, func(key, _ string) bool {
		return !kept.Annotation(key) || ownAnnotation.MatchString(key)
	})
	core.Spec = corev1.PodSpec{
		NodeSelector: from.NodeSelector, Affinity: from.Affinity, TopologySpreadConstraints: from.TopologySpreadConstraints,
		Overhead: from.Overhead, Resources: from.Resources, HostNetwork: from.HostNetwork,
		InitContainers: essentialContainers(from.InitContainers, from.HostNetwork),
		Containers:     essentialContainers(from.Containers, from.HostNetwork),
	}
	spec := &core.Spec
	if from.Priority == nil {
		spec.PriorityClassName = from.PriorityClassName
	} else if *from.Priority != 0 {
		spec.Priority = from.Priority
	}
	if from.PreemptionPolicy != nil && *from.PreemptionPolicy == corev1.PreemptNever {
		spec.PreemptionPolicy = from.PreemptionPolicy
	}
	if grace := from.TerminationGracePeriodSeconds; grace != nil && *grace != corev1.DefaultTerminationGracePeriodSeconds {
		spec.TerminationGracePeriodSeconds = grace
	}
	// Kubernetes adds these by itself, and simrun does too.
	spec.Tolerations = slices.DeleteFunc(from.Tolerations, func(t corev1.Toleration) bool {
		return strings.HasPrefix(t.Key, "node.kubernetes.io/") &&
			(daemon || t.TolerationSeconds != nil && *t.TolerationSeconds == 300)
	})
	for _, v := range from.Volumes {
		source := corev1.VolumeSource{PersistentVolumeClaim: v.PersistentVolumeClaim}
		if !daemon {
			source.HostPath, source.EmptyDir = v.HostPath, v.EmptyDir
		}
		if source != (corev1.VolumeSource{}) {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: v.Name, VolumeSource: source})
		}
	}
	forgetRevisions(&manifest.Workload{Template: core})
	for what, lost := range map[string]bool{
		"resource claims are dropped":                        len(from.ResourceClaims) > 0,
		"scheduling gates are dropped":                       len(from.SchedulingGates) > 0,
		"pods of another scheduler get the default one":      cmp.Or(from.SchedulerName, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName,
		"ephemeral volumes count against no limit of a node": slices.ContainsFunc(from.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }),
	} {
		if lost {
			d.notes.add(what, like.String())
		}
	}
	return core
}

func essentialContainers(all []corev1.Container, hostNetwork bool) (core []corev1.Container) {
	for _, c := range all {
		k := corev1.Container{Name: cmp.Or(c.Name, "main"), RestartPolicy: c.RestartPolicy}
		k.Resources.Requests = corev1.ResourceList{}
		maps.Copy(k.Resources.Requests, c.Resources.Limits)
		maps.Copy(k.Resources.Requests, c.Resources.Requests)
		k.Ports = slices.DeleteFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort == 0 && !hostNetwork })
		delay := max(
			cmp.Or(c.ReadinessProbe, &corev1.Probe{}).InitialDelaySeconds,
			cmp.Or(c.StartupProbe, &corev1.Probe{}).InitialDelaySeconds,
		)
		if delay > 0 {
			k.ReadinessProbe = &corev1.Probe{InitialDelaySeconds: delay}
		}
		if sleep := manifest.PreStopSleep(c); sleep > 0 {
			k.Lifecycle = &corev1.Lifecycle{
				PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: int64(sleep.Seconds())}},
			}
		}
		core = append(core, k)
	}
	return core
}

// podSelectors returns those of a workload's rules between pods.
func podSelectors(w *manifest.Workload) (all []*metav1.LabelSelector) {
	for _, term := range w.Terms() {
		all = append(all, term.LabelSelector)
	}
	for _, rule := range w.Template.Spec.TopologySpreadConstraints {
		all = append(all, rule.LabelSelector)
	}
	return slices.DeleteFunc(all, func(s *metav1.LabelSelector) bool { return s == nil })
}

// forgetRevisions takes out of the selectors what an API server has added for matchLabelKeys, since
// there is one revision here.
func forgetRevisions(w *manifest.Workload) {
	for _, s := range podSelectors(w) {
		s.MatchExpressions = slices.DeleteFunc(s.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
			return r.Operator == metav1.LabelSelectorOpIn &&
				(r.Key == "pod-template-hash" || r.Key == "controller-revision-hash")
		})
	}
}
