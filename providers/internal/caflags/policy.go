package caflags

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/marks"
	"github.com/simrun/simrun/scenarios"
)

const annotationPrefix = "cluster-autoscaler.kubernetes.io/"

// OptedOut reports whether a node's annotations exempt it from scale-down.
func OptedOut(annotations map[string]string) bool {
	return annotations[annotationPrefix+"scale-down-disabled"] == "true"
}

// Unevictable reports whether a pod's annotations keep its node from being drained.
func Unevictable(annotations map[string]string) bool {
	safe := annotations[annotationPrefix+"safe-to-evict"]
	return safe == "false" || safe == "on-completion"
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

		Covers:      func(w scenarios.Workload) bool { return !f.ignores(w) },
		Expendable:  f.ignores,
		Unevictable: f.keepsNode,
		PodOptedOut: func(w scenarios.Workload) bool { return !w.DaemonSet && !f.ignores(w) && Unevictable(w.Annotations) },
		PodDelay:    podDelay,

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
func (f *Flags) ignores(w scenarios.Workload) bool {
	schedulers, _ := f.Lookup("allowed-scheduler-names")
	return int(w.Priority) < f.ExpendableBelow || w.Annotations[annotationPrefix+"daemonset-pod"] == "true" ||
		schedulers != "" && !slices.Contains(strings.Split(schedulers, ","), corev1.DefaultSchedulerName)
}

func (f *Flags) keepsNode(w scenarios.Workload) bool {
	return Unevictable(w.Annotations) || f.parallelDrains == 0 || w.RunFor == 0 && f.TooFewReplicas(w.Replicas)
}

// TooFewReplicas reports whether the pods of a ReplicaSet of that size keep their nodes.
func (f *Flags) TooFewReplicas(replicas int) bool { return f.skipsCustom && replicas < f.MinReplicas }

func podDelay(w scenarios.Workload) time.Duration {
	// As in cluster-autoscaler, a value that cannot be read changes nothing.
	delay, _ := time.ParseDuration(w.Annotations[annotationPrefix+"pod-scale-up-delay"])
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
