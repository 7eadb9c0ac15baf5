package caflags

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/marks"
	"github.com/simrun/simrun/scenarios"
)

// OptedOut reports whether a node's annotations exempt it from scale-down.
func OptedOut(annotations map[string]string) bool {
	return annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] == "true"
}

// Unevictable reports whether a pod's annotations keep its node from being drained.
func Unevictable(annotations map[string]string) bool {
	safe := annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"]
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
		Unmanaged:      !managed,
		Bounds:         bounds,
		ScaleUpDelay:   f.NewPodScaleUpDelay + f.ScanInterval,
		KeepsMinimum:   f.EnforceMinSize && len(f.bindingCaps()) == 0,
		JoinTimeout:    f.MaxNodeProvisionTime,
		NoScaleDown:    !f.ScaleDownEnabled || f.UtilizationThreshold == 0 || f.Cores.Min > 0 || f.MemoryGiB.Min > 0,
		ScaleDownBelow: f.UtilizationThreshold,
		NodeBusyAbove:  f.UtilizationThreshold,
		ScaleDownDelay: max(
			f.UnneededTime,
			f.UnreadyTime,
		) + f.DelayAfterAdd + f.DelayAfterDelete + f.DelayAfterFailure + f.ScanInterval,
		MarkGrace:   f.DeleteDelayAfterTaint + f.DrainTime() + f.BatcherInterval,
		Marks:       marks.ClusterAutoscaler,
		OptedOut:    OptedOut,
		Expendable:  func(w scenarios.Workload) bool { return int(w.Priority) < f.ExpendableBelow },
		Unevictable: func(w scenarios.Workload) bool { return Unevictable(w.Annotations) },
	}
	p.Covers = func(w scenarios.Workload) bool {
		return !p.Expendable(w) && w.Annotations["cluster-autoscaler.kubernetes.io/pod-scale-up-delay"] == ""
	}
	f.allowForOptions(&p, g)
	if len(f.bindingCaps()) > 0 {
		// A policy speaks of one group, so it cannot say how a cluster's limit is shared out.
		p.Covers = func(scenarios.Workload) bool { return false }
	}
	return p
}

// allowForOptions relaxes a policy where a group's tags or its GPUs change when it shrinks.
func (f *Flags) allowForOptions(p *autoscaler.Policy, g scenarios.Group) {
	const option = "k8s.io/cluster-autoscaler/node-template/autoscaling-options/"
	for _, name := range []string{"scaledownunneededtime", "scaledownunreadytime"} {
		if d, err := time.ParseDuration(g.CloudTags[option+name]); err == nil {
			p.ScaleDownDelay += max(d, 0)
		}
	}
	thresholds := []string{
		g.CloudTags[option+"scaledownutilizationthreshold"],
		g.CloudTags[option+"scaledowngpuutilizationthreshold"],
	}
	if len(g.Resources) > 0 {
		forGPUs, _ := f.Lookup("scale-down-gpu-utilization-threshold")
		thresholds = append(thresholds, cmp.Or(forGPUs, "0.5"))
	}
	for _, text := range thresholds {
		if threshold, err := strconv.ParseFloat(text, 64); err == nil && threshold < p.NodeBusyAbove {
			p.ScaleDownBelow, p.NodeBusyAbove, p.NoScaleDown = threshold, threshold, p.NoScaleDown || threshold <= 0
		}
	}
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

// bindingCaps names the flags that can keep a group from growing to its maximum.
func (f *Flags) bindingCaps() (names []string) {
	var nodes, cores, memory float64
	empties := false
	for _, g := range f.groups {
		least, most := g.Min, g.Max
		if bounds, _ := f.manages(g); bounds != nil {
			least, most = bounds.Min, max(bounds.Max, g.Size)
		}
		empties = empties || least == 0
		nodes += float64(most)
		cores += float64(most) * float64(g.CPU) / 1000
		memory += float64(most) * float64(g.Memory) / (1 << 30)
	}
	for _, limit := range []struct {
		name  string
		binds bool
	}{
		{"max-nodes-total", f.MaxNodesTotal > 0 && nodes > float64(f.MaxNodesTotal)},
		{"cores-total", cores > float64(f.Cores.Max)},
		{"memory-total", memory > float64(f.MemoryGiB.Max)},
		{"scale-up-from-zero", !f.ScaleUpFromZero && empties},
	} {
		if limit.binds {
			names = append(names, limit.name)
		}
	}
	return names
}

func (f *Flags) warnOfCaps() {
	caps := f.bindingCaps()
	for _, flag := range f.Given {
		if slices.Contains(caps, flag.Name) {
			f.warn(flag.Index, "--%s can hold a group below its maximum, so demand-met judges no pod", flag.Name)
		}
	}
}
