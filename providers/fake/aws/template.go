package aws

import (
	"fmt"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// instanceType returns the smallest general-purpose type that holds one of the group's nodes.
func instanceType(g scenarios.Group) string {
	for _, size := range []struct {
		name  string
		cores int64
	}{{"large", 2}, {"xlarge", 4}, {"2xlarge", 8}, {"4xlarge", 16}, {"8xlarge", 32}, {"12xlarge", 48}, {"16xlarge", 64}} {
		if int64(g.CPU) <= size.cores*1000 && int64(g.Memory) <= size.cores*4<<30 {
			return "m5." + size.name
		}
	}
	return "m5.24xlarge"
}

// firstTags returns the tags by which cluster-autoscaler finds a group and grows it from zero.
func firstTags(w *world.World, g *world.Group) []tag {
	if !g.Spec.Managed {
		return nil
	}
	const prefix = "k8s.io/cluster-autoscaler/"
	values := map[string]string{
		prefix + "enabled":                        "true",
		prefix + site.Cluster:                     "owned",
		prefix + "node-template/resources/cpu":    fmt.Sprintf("%dm", g.Spec.CPU),
		prefix + "node-template/resources/memory": fmt.Sprint(int64(g.Spec.Memory)),
	}
	for key, value := range site.GroupLabels(g.Spec) {
		values[prefix+"node-template/label/"+key] = value
	}
	for _, taint := range w.Template(g, g.Spec.Zones[0]).Taints {
		values[prefix+"node-template/taint/"+taint.Key] = taint.Value + ":" + taint.Effect
	}
	var tags []tag
	for _, key := range slices.Sorted(maps.Keys(values)) {
		tags = append(tags, tag{ResourceID: g.Name, ResourceType: "auto-scaling-group", Key: key, Value: values[key]})
	}
	return tags
}

func (a *autoScalingGroup) launchTemplate() launchTemplate {
	return launchTemplate{ID: fmt.Sprintf("lt-0%016x", a.cloud.world.Hash("aws/template/"+a.Name, 0)), Name: a.Name, Version: "1"}
}

// subnet returns the group's subnet in a zone. Each group has its own, which is how a fleet's
// instances are known to be for that group.
func (a *autoScalingGroup) subnet(zone string) string {
	return fmt.Sprintf("subnet-0%016x", a.cloud.world.Hash("aws/subnet/"+a.Name+"/"+zone, 0))
}
