package caflags

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/scenarios"
)

// allowForOptions relaxes a policy where the group overrides a flag, or has GPUs, which have their own threshold.
func (f *Flags) allowForOptions(p *autoscaler.Policy, g scenarios.Group) {
	keepFrom := func(threshold float64) {
		if threshold < p.NodeBusyAbove {
			p.ScaleDownBelow, p.NodeBusyAbove, p.NoScaleDown = threshold, threshold, p.NoScaleDown || threshold <= 0
		}
	}
	if len(g.Resources) > 0 {
		keepFrom(f.gpuThreshold)
	}
	for _, settings := range f.settingsOf(g) {
		for key, value := range settings {
			option, ok := strings.CutPrefix(key, f.provider.OptionPrefix)
			if !ok || f.provider.OptionPrefix == "" {
				continue
			}
			// As in cluster-autoscaler, a value that cannot be read changes nothing.
			wait, _ := time.ParseDuration(value)
			switch option {
			case "scaledownunneededtime", "scaledownunreadytime":
				p.ScaleDownDelay += max(wait, 0)
			case "maxnodeprovisiontime", "maxnodestartuptime":
				p.JoinTimeout = max(p.JoinTimeout, wait)
			case "scaledownutilizationthreshold", "scaledowngpuutilizationthreshold":
				if threshold, err := strconv.ParseFloat(value, 64); err == nil {
					keepFrom(threshold)
				}
			}
		}
	}
}

// settingsOf returns a group's tags, and the annotations that steps give it at any time.
func (f *Flags) settingsOf(g scenarios.Group) []map[string]string {
	all := []map[string]string{g.CloudTags}
	for _, step := range f.timeline {
		var merge struct {
			Metadata struct{ Annotations map[string]string }
		}
		if p := step.Patch; p != nil && p.Object == scenarios.ObjectGroup && p.Group == g.Name &&
			json.Unmarshal(p.Merge, &merge) == nil {
			all = append(all, merge.Metadata.Annotations)
		}
	}
	return all
}
