package caflags

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/marks"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

const (
	annotationPrefix = "cluster-autoscaler.kubernetes.io/"
	safeToEvict      = annotationPrefix + "safe-to-evict"
)

// OptedOut reports whether a node's annotations exempt it from scale-down.
func OptedOut(annotations map[string]string) bool {
	return annotations[annotationPrefix+"scale-down-disabled"] == "true"
}

// DrainTime is how long the drain of one node may take.
func (f *Flags) DrainTime() time.Duration {
	return f.MaxPodEvictionTime + time.Duration(f.MaxGracefulTerminationSec)*time.Second
}

// Policy describes how an autoscaler with these flags is meant to treat a group.
func (f *Flags) Policy(g scenarios.Group) autoscaler.Policy {
	bounds, managed := f.manages(g)
	p := autoscaler.Policy{
		Unmanaged: !managed, Bounds: bounds, Limits: f.Limits(), Halts: f.halts,
		Retry: cloudRefresh + 2*f.ScanInterval, Backoff: max(f.initialBackoff, f.maxBackoff),

		Covers:      func(w *manifest.Workload) bool { return !f.ignores(w) },
		Expendable:  f.ignores,
		Unevictable: f.keepsNode,
		PodOptedOut: func(w *manifest.Workload) bool {
			return w.Kind != manifest.DaemonSet && !f.ignores(w) && f.mustStay(w)
		},
		PodDelay: podDelay,

		ScaleUpDelay:    f.NewPodScaleUpDelay + f.ScanInterval,
		NotFromZero:     !f.ScaleUpFromZero,
		KeepsMinimum:    f.EnforceMinSize,
		JoinTimeout:     max(f.MaxNodeProvisionTime, f.startupTime),
		ForcesOutFailed: f.forcesOutFailed || f.forcesOutUnregistered,

		KeepsNodes:     !f.ScaleDownEnabled,
		NoScaleDown:    !f.ScaleDownEnabled || f.UtilizationThreshold == 0 || f.parallelRemovals == 0,
		ScaleDownBelow: f.UtilizationThreshold,
		NodeBusyAbove:  f.UtilizationThreshold,
		ScaleDownDelay: max(f.UnneededTime, f.UnreadyTime) + f.ScanInterval +
			f.DelayAfterAdd + f.DelayAfterDelete + max(f.DelayAfterFailure, f.recheckTimeout),
		MarkGrace: f.DeleteDelayAfterTaint + max(f.DrainTime(), f.drainStages) + f.deletionDelay + f.BatcherInterval,
		Marks:     marks.ClusterAutoscaler,
		OptedOut:  OptedOut,
	}
	if !f.delaysAreLocal {
		p.QuietAfterGrowth = f.DelayAfterAdd
	}
	f.allowForOptions(&p, g)
	return p
}

// cloudRefresh is how long its providers keep what they have read of the cloud.
const cloudRefresh = time.Minute

func (f *Flags) halts(unready, nodes int) bool {
	return unready > f.unreadyCount && float64(unready) > f.unreadyPercent/100*float64(nodes)
}

// ignores reports whether the pods neither grow a group nor need to be evicted.
func (f *Flags) ignores(w *manifest.Workload) bool {
	schedulers, _ := f.Lookup("allowed-scheduler-names")
	return int(w.Priority()) < f.ExpendableBelow || w.Template.Annotations[annotationPrefix+"daemonset-pod"] == "true" ||
		schedulers != "" && !slices.Contains(strings.Split(schedulers, ","), corev1.DefaultSchedulerName)
}

// MustStay reports whether a pod must never be evicted: it says so, or an eviction would lose it or its data.
func (f *Flags) MustStay(pod *corev1.PodTemplateSpec, bare bool) bool {
	switch pod.Annotations[safeToEvict] {
	case "true":
		return false
	case "false", "on-completion":
		return true
	}
	safe := strings.Split(pod.Annotations[safeToEvict+"-local-volumes"], ",")
	return bare || f.skipsLocalStorage && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		local := v.HostPath != nil || v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory
		return local && !slices.Contains(safe, v.Name)
	})
}

// SkipsOperators reports whether a pod that a custom resource owns counts as a bare one.
func (f *Flags) SkipsOperators() bool { return f.skipsCustom }

func (f *Flags) mustStay(w *manifest.Workload) bool {
	return f.MustStay(&w.Template, w.Kind == manifest.Bare || w.Operator != nil && f.SkipsOperators())
}

func (f *Flags) keepsNode(w *manifest.Workload) bool {
	system := f.skipsSystemPods && w.Namespace == metav1.NamespaceSystem && !w.Budgeted &&
		w.Template.Annotations[safeToEvict] != "true"
	return f.mustStay(w) || system || f.parallelDrains == 0 ||
		w.Kind == manifest.ReplicaSet && f.TooFewReplicas(w.Replicas)
}

// TooFewReplicas reports whether the pods of a ReplicaSet of that size keep their nodes.
func (f *Flags) TooFewReplicas(replicas int) bool { return f.skipsCustom && replicas < f.MinReplicas }

func podDelay(w *manifest.Workload) time.Duration {
	// As in cluster-autoscaler, a value that cannot be read changes nothing.
	delay, _ := time.ParseDuration(w.Template.Annotations[annotationPrefix+"pod-scale-up-delay"])
	return max(delay, 0)
}

func (f *Flags) manages(g scenarios.Group) (configured *autoscaler.Bounds, managed bool) {
	for _, spec := range f.Nodes {
		if spec.Name == g.Name {
			return &spec.Range, true
		}
	}
	for _, d := range f.Discovery {
		if f.discovers(d, g) {
			return d.Bounds, true
		}
	}
	return nil, f.provider.SelfDeclaring && len(f.Discovery) == 0 && g.Managed
}

// StartupTaint reports whether it takes a taint to mean that a node is still starting.
func (f *Flags) StartupTaint(key string) bool {
	return strings.HasPrefix(key, "startup-taint."+annotationPrefix) ||
		strings.HasPrefix(key, "ignore-taint."+annotationPrefix) ||
		slices.ContainsFunc(f.Given, func(flag Flag) bool {
			return (flag.Name == "startup-taint" || flag.Name == "ignore-taint") && flag.Value == key ||
				flag.Name == "startup-taint-prefix" && strings.HasPrefix(key, flag.Value)
		})
}
