package aws

import (
	"fmt"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// instanceType returns the group's own, or the smallest general-purpose type that holds one of its nodes.
func instanceType(g scenarios.Group) string {
	if g.InstanceType != "" {
		return g.InstanceType
	}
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

// templateTags returns the tags by which cluster-autoscaler grows a group from zero.
func templateTags(g scenarios.Group) map[string]string {
	const prefix = "k8s.io/cluster-autoscaler/node-template/"
	values := map[string]string{
		prefix + "resources/cpu":    fmt.Sprintf("%dm", g.CPU),
		prefix + "resources/memory": fmt.Sprint(int64(g.Memory)),
	}
	for name, amount := range g.Resources {
		values[prefix+"resources/"+name] = fmt.Sprint(amount)
	}
	if g.Spot {
		values[prefix+"label/"+naming.SpotKey] = naming.SpotValue
	}
	if g.InstanceType != "" {
		values[prefix+"label/"+site.InstanceTypeLabel] = g.InstanceType
	}
	for key, value := range site.GroupLabels(g) {
		values[prefix+"label/"+key] = value
	}
	for _, taint := range g.Taints {
		values[prefix+"taint/"+taint.Key] = taint.Value + ":" + taint.Effect
	}
	return values
}

func firstTags(g *world.Group) []tag {
	values := map[string]string{}
	if g.Spec.Managed {
		values = templateTags(g.Spec)
	}
	maps.Copy(values, ownerTags(g.Spec))
	var tags []tag
	for _, key := range slices.Sorted(maps.Keys(values)) {
		tags = append(tags, tag{ResourceID: g.Name, ResourceType: "auto-scaling-group", Key: key, Value: values[key]})
	}
	return tags
}

func (a *autoScalingGroup) launchTemplate() launchTemplate {
	return launchTemplate{
		ID:      fmt.Sprintf("lt-0%016x", a.cloud.world.Hash("aws/template/"+a.Name, 0)),
		Name:    a.Name + "-template",
		Version: "1",
	}
}

// subnet returns the group's subnet in a zone. Each group has its own, which is how a fleet's
// instances are known to be for that group.
func (a *autoScalingGroup) subnet(zone string) string {
	return fmt.Sprintf("subnet-0%016x", a.cloud.world.Hash("aws/subnet/"+a.Name+"/"+zone, 0))
}
