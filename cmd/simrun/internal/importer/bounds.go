package importer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

const (
	boundsPrefix   = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
	capacityPrefix = "capacity.cluster-autoscaler.kubernetes.io/"

	leftOut = "groups that have no node are left out, since nothing tells what one would be like"
)

// statusEntry matches one group in either form of cluster-autoscaler's status: text, or YAML since 1.30.
var statusEntry = regexp.MustCompile(`(?is)\bname: +(\S+).*?minSize(?:=|: )(\d+).*?maxSize(?:=|: )(\d+)`)

func (im *importer) setBounds(g *group, least, most int) {
	if least > g.Size || most < g.Size {
		im.notes.add("groups whose size is outside their bounds get wider bounds", g.Name)
	}
	g.Min, g.Max, g.bounded = min(least, g.Size), max(most, g.Size), true
}

// bound gives bounds to the group that a cloud's name stands for. That name holds the group's own,
// as eks-workers-0ac4 and zones/us-east1-b/instanceGroups/gke-prod-workers-91fe-grp do.
func (im *importer) bound(cloudName, least, most string) {
	words := func(name string) string { return "-" + notInName.ReplaceAllString(strings.ToLower(name), "-") + "-" }
	var found []*group
	for _, g := range im.groups {
		elsewhere := !im.cloud.MultiZone && strings.Contains(cloudName, "/zones/") &&
			!strings.Contains(cloudName, "-"+g.Zones[0]+"/")
		switch {
		case g.asg != nil && g.asg.Name == cloudName:
			found, g.origin = []*group{g}, cloudName
		case elsewhere || !strings.Contains(words(cloudName), words(g.origin)):
		case len(found) == 0 || len(g.origin) > len(found[0].origin):
			found = []*group{g}
		case g.origin == found[0].origin:
			found = append(found, g)
		}
	}
	if len(found) == 0 {
		im.notes.add(leftOut, cloudName[strings.LastIndexByte(cloudName, '/')+1:])
	}
	lowest, lowErr := strconv.Atoi(least)
	highest, highErr := strconv.Atoi(most)
	for _, g := range found {
		if lowErr == nil && highErr == nil {
			im.setBounds(g, lowest, highest)
		}
	}
}

// readScalables takes bounds from Cluster API's objects, and adds the groups that are at zero.
func (im *importer) readScalables() {
	for _, s := range im.scalables {
		name, annotations := s.Metadata.Name, s.Metadata.Annotations
		if s.Kind == scenarios.MachineSet && s.Metadata.Labels[deploymentLabel] != "" {
			continue
		}
		least, lowErr := strconv.Atoi(annotations[boundsPrefix+"min-size"])
		most, highErr := strconv.Atoi(annotations[boundsPrefix+"max-size"])
		managed := lowErr == nil && highErr == nil
		var g *group
		if i := slices.IndexFunc(im.groups, func(g *group) bool { return g.origin == name }); i >= 0 {
			g = im.groups[i]
		} else {
			g = im.emptyGroup(name, annotations)
			if g == nil {
				im.notes.add(leftOut, name)
				continue
			}
			g.Name, im.groups = im.groupNames.take(name), append(im.groups, g)
		}
		if slices.Contains(im.cloud.Kinds, s.Kind) {
			g.Kind = s.Kind
		}
		g.Managed = managed
		if managed {
			im.setBounds(g, least, most)
		}
	}
}

// emptyGroup reads the annotations for scaling from zero. It returns nil without them.
func (im *importer) emptyGroup(name string, annotations map[string]string) *group {
	cpu, cpuErr := resource.ParseQuantity(annotations[capacityPrefix+"cpu"])
	memory, memoryErr := resource.ParseQuantity(annotations[capacityPrefix+"memory"])
	if cpuErr != nil || memoryErr != nil {
		return nil
	}
	g := newGroup(name, true)
	g.CPU, g.Memory = scenarios.MilliCPU(cpu.MilliValue()), scenarios.Bytes(memory.Value())
	count, _ := strconv.Atoi(annotations[capacityPrefix+"gpu-count"])
	if count > 0 && annotations[capacityPrefix+"gpu-type"] != "" {
		g.Resources[annotations[capacityPrefix+"gpu-type"]] = count
	}
	for pair := range strings.SplitSeq(annotations[capacityPrefix+"labels"], ",") {
		switch key, value, ok := strings.Cut(pair, "="); {
		case !ok:
		case key == wellknown.ZoneLabel:
			g.Zones = []string{im.zone(value)}
		case key == wellknown.InstanceTypeLabel:
			g.InstanceType = value
		default:
			g.Labels[key] = value
		}
	}
	for taint := range strings.SplitSeq(annotations[capacityPrefix+"taints"], ",") {
		if pair, effect, ok := strings.Cut(taint, ":"); ok {
			key, value, _ := strings.Cut(pair, "=")
			g.Taints = append(g.Taints, scenarios.Taint{Key: key, Value: value, Effect: effect})
		}
	}
	return g
}

// finishBounds guesses those that nothing told. If the autoscaler listed its groups, it manages no other.
func (im *importer) finishBounds(listed bool) {
	for _, g := range im.groups {
		if g.bounded {
			continue
		}
		g.Max = scenariofile.DefaultGroup(g.Name, g.Size).Max
		if g.Managed && listed {
			g.Managed = false
			im.notes.add("groups that the autoscaler does not list are unmanaged", g.Name)
		} else if g.Managed {
			im.notes.add("min and max are guesses; correct them", g.Name)
		}
	}
}
