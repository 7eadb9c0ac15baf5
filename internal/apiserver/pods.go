package apiserver

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/world"
)

// podMirror keeps a Pod object for each of the world's pods.
type podMirror struct {
	api    *API
	table  *table
	byName map[types.NamespacedName]*podRecord
	// finished holds the pods that have succeeded and may still have an object, oldest first.
	finished []*podRecord
}

// podRecord is a pod, and what its object shows that the world does not keep.
type podRecord struct {
	pod                 *world.Pod
	labels, annotations map[string]string
	finalizers          []string
	// scheduled and readied are when those conditions last changed.
	scheduled, readied time.Duration
	bound, ready       bool
	// disrupted is when an eviction was granted, and shortened the grace that a second deletion left.
	disrupted *time.Duration
	shortened time.Duration
	// forced is set by a deletion with no grace, which leaves the kubelet no time to report.
	forced bool
	// kept is set once it has succeeded, and collected once it has then been deleted.
	kept, collected bool
	// last is set once the pod is removed.
	last *revision
}

func newPodMirror(a *API) *podMirror {
	m := &podMirror{api: a, byName: map[types.NamespacedName]*podRecord{}}
	m.table = Register(a, Resource{
		Version:       "v1",
		Name:          "pods",
		Kind:          "Pod",
		Namespaced:    true,
		Writes:        []string{Create, Update, Patch, Delete},
		evictable:     true,
		unconditional: true,
	}, Rules[*corev1.Pod]{
		Subject: m.subject,
		Admit: func(old, proposed *corev1.Pod) field.ErrorList {
			proposed.Status = old.Status
			return nil
		},
		Unmodelled: m.unmodelledWrite,
		Written: func(_, p *corev1.Pod) {
			r := m.byName[nameOf(p)]
			r.labels, r.annotations, r.finalizers = p.Labels, p.Annotations, p.Finalizers
		},
		Removed: func(p *corev1.Pod) { delete(m.byName, nameOf(p)) },
		Fields: map[string]func(*corev1.Pod) string{
			"spec.hostNetwork":         func(p *corev1.Pod) string { return strconv.FormatBool(p.Spec.HostNetwork) },
			"spec.nodeName":            func(p *corev1.Pod) string { return p.Spec.NodeName },
			"spec.restartPolicy":       func(p *corev1.Pod) string { return string(p.Spec.RestartPolicy) },
			"spec.schedulerName":       func(p *corev1.Pod) string { return p.Spec.SchedulerName },
			"spec.serviceAccountName":  func(p *corev1.Pod) string { return p.Spec.ServiceAccountName },
			"status.nominatedNodeName": func(p *corev1.Pod) string { return p.Status.NominatedNodeName },
			"status.phase":             func(p *corev1.Pod) string { return string(p.Status.Phase) },
			"status.podIP":             func(p *corev1.Pod) string { return p.Status.PodIP },
		},
	}).table
	m.table.create, m.table.delete = m.create, m.delete
	return m
}

func nameOf(o Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}
}

func (m *podMirror) subject(p *corev1.Pod) (string, *world.Group) {
	if r := m.byName[nameOf(p)]; r != nil && r.pod.Node != nil {
		s := r.pod.Node.Server
		return p.Name + " on " + s.Name, s.Group
	}
	return "", nil
}

func (m *podMirror) unmodelledWrite(old, proposed *corev1.Pod) error {
	if r := m.byName[nameOf(old)]; r != nil && r.pod.Revision.Selector != nil {
		// The loader has checked it.
		selector, _ := metav1.LabelSelectorAsSelector(r.pod.Revision.Selector)
		if !selector.Matches(labels.Set(proposed.Labels)) {
			return errPodWrite
		}
	}
	same := equality.Semantic.DeepEqual
	if !same(old.OwnerReferences, proposed.OwnerReferences) || !same(old.Spec, proposed.Spec) {
		return errPodWrite
	}
	return nil
}

var errPodWrite = errors.New(
	"of a pod, only annotations, finalizers and the labels that its owner ignores can be written",
)

func (m *podMirror) delete(current *revision, options *metav1.DeleteOptions) *revision {
	r := m.byName[current.name]
	m.noteGrace(r, options)
	if r.kept {
		m.collect(r)
	}
	m.api.Cluster.DeletePod(r.pod, r.grace(options))
	if r.last != nil {
		return r.last
	}
	return m.table.get(current.name.Namespace, current.name.Name)
}

// evict marks the pod in a write of its own, even if it is already terminating.
func (m *podMirror) evict(r *podRecord, options *metav1.DeleteOptions) {
	if r.disrupted == nil {
		r.disrupted = new(m.api.world.Now())
		m.sync(r.pod)
	}
	m.noteGrace(r, options)
	if r.kept {
		m.collect(r)
	}
	m.api.Cluster.Evict(r.pod, r.grace(options))
}

// noteGrace changes only the object: a pod that is on its way out takes no less time for a shorter grace.
func (m *podMirror) noteGrace(r *podRecord, options *metav1.DeleteOptions) {
	asked := r.grace(options)
	r.forced = asked == 0
	if r.pod.Terminating && options.GracePeriodSeconds != nil && asked > 0 && asked < cmp.Or(r.shortened, r.pod.Grace) {
		r.shortened = asked
		m.sync(r.pod)
	}
}

func (r *podRecord) grace(options *metav1.DeleteOptions) time.Duration {
	switch seconds := options.GracePeriodSeconds; {
	case seconds == nil:
		return r.pod.Revision.Grace()
	case *seconds < 0:
		return time.Second
	default:
		return time.Duration(min(*seconds, 1<<32)) * time.Second
	}
}

func (m *podMirror) sync(p *world.Pod) {
	now, owner := m.api.world.Now(), m.api.workloads.ownerOf(p.Revision)
	name := types.NamespacedName{Namespace: p.Revision.Namespace, Name: p.Name}
	r := m.byName[name]
	if r == nil || r.pod != p {
		meta := &p.Revision.Template.ObjectMeta
		r = &podRecord{
			pod: p, labels: meta.Labels, annotations: meta.Annotations, finalizers: meta.Finalizers,
			scheduled: now, readied: now,
		}
		m.byName[name] = r
	}
	if bound := p.Node != nil; bound != r.bound {
		r.bound, r.scheduled = bound, now
	}
	if p.Ready != r.ready && !r.forced {
		r.ready, r.readied = p.Ready, now
	}
	if p.Evicted && r.disrupted == nil {
		r.disrupted = &now
	}
	if p.Finished && !r.kept {
		m.keepFinished(r)
	}
	record, pod := *r, *p
	pod.Removed = p.Removed && (!r.kept || r.collected)
	pod.Grace, pod.Ready = cmp.Or(r.shortened, p.Grace), r.ready
	if pod.Removed {
		// The last step of any deletion is one with no grace.
		pod.Grace = 0
		if !p.Terminating {
			pod.DeletedAt = now
		}
	}
	build := func() Object { return record.build(m.api.world, &pod, owner) }
	// A finalizer keeps the object after the pod itself has ended.
	if pod.Removed && len(r.finalizers) == 0 {
		delete(m.byName, name)
		r.last = m.table.removeAs(m.table.get(name.Namespace, name.Name), build)
	} else {
		m.table.putLazily(name.Namespace, name.Name, build)
	}
}

// build returns the object for p, a copy of the pod as it was.
func (r podRecord) build(w *world.World, p *world.Pod, owner *owner) *corev1.Pod {
	template := &p.Revision.Template
	key := p.Name
	if p.Incarnation > 0 {
		key += "/" + strconv.Itoa(p.Incarnation)
	}
	o := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:              p.Name,
			Namespace:         p.Revision.Namespace,
			UID:               cmp.Or(template.UID, uid(w, "pod", p.Revision.Namespace, key)),
			CreationTimestamp: w.Timestamp(p.Created),
			Labels:            r.labels,
			Annotations:       r.annotations,
			OwnerReferences:   owner.references,
			Generation:        1,
			GenerateName:      template.GenerateName,
			Finalizers:        r.finalizers,
		},
		Spec:   template.Spec,
		Status: corev1.PodStatus{Phase: corev1.PodPending, QOSClass: corev1.PodQOSBurstable, Conditions: r.conditions(w, p)},
	}
	if p.Revision.Request.CPU == 0 && p.Revision.Request.Memory == 0 {
		o.Status.QOSClass = corev1.PodQOSBestEffort
	}
	for i, claim := range p.Revision.ClaimTemplates {
		volume := corev1.Volume{Name: claim.Name}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: p.Claims[i].Name}
		o.Spec.Volumes = append(slices.Clip(o.Spec.Volumes), volume)
	}
	if p.Target != nil {
		o.Spec.Affinity = pinned(template.Spec.Affinity, p.Target.Name)
	}
	if p.Node != nil {
		o.Spec.NodeName = p.Node.Name
	}
	if p.Nominated != nil {
		o.Status.NominatedNodeName = p.Nominated.Name
	}
	if p.Started {
		o.Status.Phase, o.Status.StartTime = corev1.PodRunning, new(w.Timestamp(p.StartedAt))
	}
	if p.Finished {
		o.Status.Phase = corev1.PodSucceeded
	}
	if p.Terminating || p.Removed {
		o.Generation++
		o.DeletionTimestamp = new(w.Timestamp(p.DeletedAt + p.Grace))
		o.DeletionGracePeriodSeconds = new(int64(p.Grace / time.Second))
	}
	return o
}

// pinned is how the DaemonSet controller ties a pod to its node. That takes the place of any required node affinity.
func pinned(affinity *corev1.Affinity, node string) *corev1.Affinity {
	own := *cmp.Or(affinity, &corev1.Affinity{})
	own.NodeAffinity = new(*cmp.Or(own.NodeAffinity, &corev1.NodeAffinity{}))
	named := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn}
	named.Values = []string{node}
	own.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{named}}},
	}
	return &own
}

func (r podRecord) conditions(w *world.World, p *world.Pod) (conditions []corev1.PodCondition) {
	add := func(kind corev1.PodConditionType, holds bool, at time.Duration, reason string) {
		c := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason}
		c.LastTransitionTime = w.Timestamp(at)
		if holds {
			c.Status = corev1.ConditionTrue
		}
		conditions = append(conditions, c)
	}
	if p.Preempted {
		add(corev1.DisruptionTarget, true, p.DeletedAt, corev1.PodReasonPreemptionByScheduler)
	}
	if p.Ousted != "" && p.Terminating && !p.Preempted && r.disrupted == nil {
		add(corev1.DisruptionTarget, true, p.DeletedAt, p.Ousted)
	}
	if p.Started {
		reason := ""
		if p.Finished {
			reason = "PodCompleted"
		}
		add(corev1.PodReady, p.Ready, r.readied, reason)
	}
	if p.Node != nil {
		add(corev1.PodScheduled, true, r.scheduled, "")
	} else if p.Unschedulable {
		add(corev1.PodScheduled, false, r.scheduled, corev1.PodReasonUnschedulable)
	}
	if r.disrupted != nil && !p.Preempted {
		add(corev1.DisruptionTarget, true, *r.disrupted, "EvictionByEvictionAPI")
		conditions[len(conditions)-1].Message = "Eviction API: evicting"
	}
	return conditions
}
