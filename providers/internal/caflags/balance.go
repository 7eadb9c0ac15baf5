package caflags

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// unweighed are the labels that cluster-autoscaler lets similar groups differ in, on every cloud and on each.
var unweighed = map[string][]string{
	"": {
		wellknown.GroupLabel, corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
		corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion, "beta.kubernetes.io/fluentd-ds-ready",
		"kops.k8s.io/instancegroup",
	},
	scenarios.AWS: {
		"alpha.eksctl.io/instance-id", "alpha.eksctl.io/nodegroup-name", "eks.amazonaws.com/nodegroup", "lifecycle",
		"k8s.amazonaws.com/eniConfig", "topology.ebs.csi.aws.com/zone", "topology.k8s.aws/zone-id",
	},
	scenarios.Azure: {
		"agentpool", "aksEngineVersion", "creationSource", "poolName", "resourceNameSuffix",
		"kubernetes.azure.com/agentpool", "kubernetes.azure.com/consolidated-additional-properties",
		"kubernetes.azure.com/node-image-version", "topology.disk.csi.azure.com/zone",
	},
	scenarios.GCE: {"topology.gke.io/zone"},
}

func (f *Flags) valuesOf(name string) (values []string) {
	for _, flag := range f.Given {
		if flag.Name == name {
			values = append(values, flag.Value)
		}
	}
	return values
}

// unbalanced names the labels that part two groups of like servers, if no two groups are similar.
func (f *Flags) unbalanced(value string) string {
	if on, _ := strconv.ParseBool(cmp.Or(value, "true")); !on {
		return ""
	}
	var nearest []string
	var pair string
	for i, x := range f.groups {
		for _, y := range f.groups[:i] {
			alike := x.CPU == y.CPU && x.Memory == y.Memory && x.Spot == y.Spot && maps.Equal(x.Resources, y.Resources)
			if !x.Managed || !y.Managed || !alike {
				continue
			}
			parting := f.partingLabels(x, y)
			if len(parting) == 0 {
				return ""
			}
			if nearest == nil || len(parting) < len(nearest) {
				nearest, pair = parting, y.Name+" and "+x.Name
			}
		}
	}
	if nearest == nil {
		return ""
	}
	fix := "add --balancing-ignore-label=" + strings.Join(nearest, " --balancing-ignore-label=")
	if len(f.valuesOf("balancing-label")) > 0 {
		fix = "--balancing-label must name labels that they share"
	}
	return "has no effect, since " + pair + " differ in the label " + strings.Join(nearest, " and ") + "; " + fix
}

func (f *Flags) partingLabels(x, y scenarios.Group) []string {
	naming := registry.Profile(f.Cloud).Naming
	ofX, ofY := naming.NodeLabels(x, x.Zones[0]), naming.NodeLabels(y, y.Zones[0])
	if only := f.valuesOf("balancing-label"); len(only) > 0 {
		return slices.DeleteFunc(only, func(key string) bool { return ofX[key] != "" && ofX[key] == ofY[key] })
	}
	for _, pool := range []string{"agentpool", "kubernetes.azure.com/agentpool"} {
		if f.Cloud == scenarios.Azure && ofX[pool] != "" && ofX[pool] == ofY[pool] {
			return nil
		}
	}
	ignored := slices.Concat(unweighed[""], unweighed[f.Cloud], f.valuesOf("balancing-ignore-label"))
	return slices.DeleteFunc(slices.Sorted(maps.Keys(labels.Merge(ofX, ofY))), func(key string) bool {
		return ofX[key] == ofY[key] || slices.Contains(ignored, key)
	})
}
