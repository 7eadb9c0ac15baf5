package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// Admit does to a workload's template what an API server does to a new pod, and fits it to the
// simulated nodes. It adds what is wrong with it to Problems.
func (c *Cluster) Admit(w *Workload) {
	w.Template = *w.Template.DeepCopy()
	spec := &w.Template.Spec
	if len(spec.Containers) == 0 {
		c.refuse(w.SpecPath, "the pods of %s have no container", w.Name)
	}
	c.dropUnmodelled(w)
	c.admitPriority(w)
	c.admitResources(w)
	c.admitNodeRules(w)
	c.admitPodRules(w)
	c.admitClaims(w)
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for i := range container.Ports {
			port := &container.Ports[i]
			port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
			if spec.HostNetwork {
				port.HostPort = port.ContainerPort
			}
		}
	}
	c.addDefaults(w)
}

// addDefaults is the part of admission that a short workload needs too.
func (c *Cluster) addDefaults(w *Workload) {
	spec := &w.Template.Spec
	spec.SchedulerName = corev1.DefaultSchedulerName
	spec.RestartPolicy = cmp.Or(spec.RestartPolicy, corev1.RestartPolicyAlways)
	spec.TerminationGracePeriodSeconds = cmp.Or(spec.TerminationGracePeriodSeconds, new(int64(defaultGrace.Seconds())))
	tolerate := func(key string, effect corev1.TaintEffect, seconds *int64) {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
			Key: key, Operator: corev1.TolerationOpExists, Effect: effect, TolerationSeconds: seconds,
		})
	}
	for _, name := range w.ExtendedResources() {
		extended := strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
		if c.naming.ToleratesResources && extended {
			tolerate(name, corev1.TaintEffectNoSchedule, nil)
		}
	}
	seconds := new(int64(300))
	if w.Kind == DaemonSet {
		seconds = nil
		tolerate(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, nil)
	}
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if w.Toleration(scenarios.Taint{Key: key, Effect: string(corev1.TaintEffectNoExecute)}) == nil {
			tolerate(key, corev1.TaintEffectNoExecute, seconds)
		}
	}
}

// Toleration returns the first by which the workload's pods tolerate a taint, or nil.
func (w *Workload) Toleration(taint scenarios.Taint) *corev1.Toleration {
	against := corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)}
	for i := range w.Template.Spec.Tolerations {
		if t := &w.Template.Spec.Tolerations[i]; t.ToleratesTaint(logr.Discard(), &against, false) {
			return t
		}
	}
	return nil
}

func (c *Cluster) dropUnmodelled(w *Workload) {
	spec := &w.Template.Spec
	drop := func(field string, present bool, instead string) {
		if present {
			c.warn(w.SpecPath+"."+field, "%s is not modelled, so the pods of %s %s", field, w.Name, instead)
		}
	}
	other := spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName
	drop("schedulerName", other, "get the default scheduler")
	drop("schedulingGates", len(spec.SchedulingGates) > 0, "do not wait")
	drop("resourceClaims", len(spec.ResourceClaims) > 0, "need no device")
	drop("nodeName", spec.NodeName != "", "go wherever they fit")
	spec.SchedulingGates, spec.ResourceClaims, spec.NodeName = nil, nil, ""
	// An ephemeral volume is made where its pod goes, and goes with it.
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil })
	for i, t := range spec.Tolerations {
		path := index(w.SpecPath+".tolerations", i)
		c.oneOf(path+".operator", string(t.Operator), "", "Equal", "Exists")
		c.oneOf(path+".effect", string(t.Effect), "", "NoSchedule", "PreferNoSchedule", "NoExecute")
	}
}

func (c *Cluster) admitPriority(w *Workload) {
	spec := &w.Template.Spec
	classes := append(slices.Clip(c.PriorityClasses),
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "system-cluster-critical"}, Value: 2_000_000_000},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "system-node-critical"}, Value: 2_000_001_000})
	i := slices.IndexFunc(classes, func(class *schedulingv1.PriorityClass) bool {
		return class.Name == spec.PriorityClassName || spec.PriorityClassName == "" && class.GlobalDefault
	})
	switch {
	case spec.Priority != nil:
	case i >= 0:
		spec.Priority, spec.PreemptionPolicy = &classes[i].Value, cmp.Or(spec.PreemptionPolicy, classes[i].PreemptionPolicy)
	case spec.PriorityClassName != "":
		const fix = "add it to objects, or give the pod a priority"
		c.refuse(
			w.SpecPath+".priorityClassName",
			"there is no PriorityClass %s; %s",
			prose.Quote(spec.PriorityClassName),
			fix,
		)
	}
	spec.Priority = cmp.Or(spec.Priority, new(int32(0)))
	if policy := spec.PreemptionPolicy; policy != nil {
		c.oneOf(w.SpecPath+".preemptionPolicy", string(*policy), "PreemptLowerPriority", "Never")
	}
}

// admitResources makes a limit stand in for a missing request.
func (c *Cluster) admitResources(w *Workload) {
	const disk = corev1.ResourceEphemeralStorage
	diskKnown := slices.ContainsFunc(c.groups, func(g scenarios.Group) bool { return g.Resources[string(disk)] > 0 })
	// A NodePool's class always gives its nodes a disk.
	diskKnown = diskKnown || !slices.ContainsFunc(c.groups, func(g scenarios.Group) bool {
		return c.Pool(g.Name) == nil
	}) && len(c.groups) > 0
	diskDropped := false
	for _, containers := range [][]corev1.Container{w.Template.Spec.InitContainers, w.Template.Spec.Containers} {
		for i := range containers {
			r := &containers[i].Resources
			requests := corev1.ResourceList{}
			maps.Copy(requests, r.Limits)
			maps.Copy(requests, r.Requests)
			if _, asked := requests[disk]; asked && !diskKnown {
				diskDropped = true
				delete(requests, disk)
				delete(r.Limits, disk)
			}
			r.Requests, r.Claims = requests, nil
		}
	}
	w.admitOwnResources()
	if diskDropped {
		c.warn(w.SpecPath, "no group has %s among its resources, so what %s asks of it is ignored", disk, w.Name)
	}
	requests := w.Requests()
	for _, name := range sortedKeys(requests) {
		if amount := requests[name]; amount.Sign() < 0 || amount.CmpInt64(1<<50) > 0 {
			c.refuse(w.SpecPath, "%s asks for %s of %s, which no node can give", w.Name, amount.String(), name)
		}
	}
}

// admitOwnResources gives a pod that has limits of its own the requests that it lacks: its containers', or else those.
func (w *Workload) admitOwnResources() {
	own := w.Template.Spec.Resources
	if own == nil || len(own.Limits) == 0 {
		return
	}
	requests := own.Limits.DeepCopy()
	pod := &corev1.Pod{Spec: w.Template.Spec}
	for name, amount := range resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory {
			requests[name] = amount
		}
	}
	maps.Copy(requests, own.Requests)
	own.Requests = requests
}

func (c *Cluster) oneOf(path, value string, choices ...string) {
	if !slices.Contains(choices, value) {
		named := slices.DeleteFunc(choices, func(choice string) bool { return choice == "" })
		c.refuse(path, "unknown value %s; %s", prose.Quote(value), prose.Suggest(value, named))
	}
}

func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
