package escalatorconf

import (
	"fmt"
	"slices"

	"github.com/atlassian/escalator/pkg/controller"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/marks"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Policy describes how Escalator is configured to treat a group.
func (c *Config) Policy(g scenarios.Group) autoscaler.Policy {
	i := slices.IndexFunc(
		c.options,
		func(o controller.NodeGroupOptions) bool { return o.CloudProviderGroupName == g.Name },
	)
	if i < 0 {
		return autoscaler.Policy{Unmanaged: true, Marks: marks.Escalator}
	}
	o, scan := c.options[i], c.Flags.ScanInterval
	p := autoscaler.Policy{
		Covers:         func(w *manifest.Workload) bool { return counts(o, w) },
		Retry:          2 * scan,
		Backoff:        scan + o.ScaleUpCoolDownPeriodDuration(),
		MarkEvicts:     o.TaintEffect == corev1.TaintEffectNoExecute,
		DryRun:         c.Flags.DryMode || o.DryMode,
		ScaleUpDelay:   scan + o.ScaleUpCoolDownPeriodDuration(),
		ScaleUpAbove:   float64(o.ScaleUpThresholdPercent) / 100,
		KeepsMinimum:   true,
		NoScaleDown:    o.FastNodeRemovalRate <= 0,
		ScaleDownBelow: float64(o.TaintUpperCapacityThresholdPercent) / 100,
		ScaleDownDelay: o.ScaleUpCoolDownPeriodDuration() + o.HardDeleteGracePeriodDuration() + 2*scan,
		MarkGrace:      o.HardDeleteGracePeriodDuration() + o.ScaleUpCoolDownPeriodDuration() + scan,
		HardGrace:      o.HardDeleteGracePeriodDuration(),
		Marks:          marks.Escalator,
		OptedOut:       func(annotations map[string]string) bool { return annotations["atlassian.com/no-delete"] != "" },
		MaxNodeAge:     max(o.MaxNodeAgeDuration(), 0),
	}
	if o.SlowNodeRemovalRate <= 0 {
		p.ScaleDownBelow = float64(o.TaintLowerCapacityThresholdPercent) / 100
	}
	if o.MinNodes != 0 || o.MaxNodes != 0 {
		p.Bounds = &autoscaler.Bounds{Min: o.MinNodes, Max: o.MaxNodes}
	}
	return p
}

// counts reports whether Escalator counts a workload's pods towards one of its groups.
func counts(o controller.NodeGroupOptions, w *manifest.Workload) bool {
	filter := controller.NewPodAffinityFilterFunc(o.LabelKey, o.LabelValue)
	if o.Name == controller.DefaultNodeGroup {
		filter = controller.NewPodDefaultFilterFunc()
	}
	return w.Kind != manifest.DaemonSet && filter(&corev1.Pod{ObjectMeta: w.Template.ObjectMeta, Spec: w.Template.Spec})
}

func (c *Config) warnOfUncountedPods() {
	for _, w := range manifest.ResolveAll(c.scenario, registry.Profile(c.scenario.Cloud).Naming).Workloads {
		counted := slices.ContainsFunc(c.options, func(o controller.NodeGroupOptions) bool { return counts(o, w) })
		bystander := slices.ContainsFunc(c.scenario.AllGroups(), func(g scenarios.Group) bool {
			return g.Name == w.Template.Spec.NodeSelector[wellknown.GroupLabel] && c.Policy(g).Unmanaged
		})
		if counted || bystander || w.Kind == manifest.DaemonSet {
			continue
		}
		c.Warnings = append(c.Warnings, catalog.Problem{
			Path:    w.Path,
			Warning: true,
			Message: fmt.Sprintf(
				"Escalator will not count the pods of %q: it counts those that select a group's label, or under the name default those that select nothing",
				w.Name,
			),
		})
	}
}
