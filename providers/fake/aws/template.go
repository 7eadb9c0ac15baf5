package aws

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// instanceType returns the group's preferred one, or the smallest general-purpose type that holds one of its nodes.
func instanceType(g scenarios.Group) string {
	g = nodeshape.AsShape(g, nodeshape.Shapes(g)[0])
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

const (
	templateTag = "k8s.io/cluster-autoscaler/node-template/"
	labelTag    = templateTag + "label/"
	resourceTag = templateTag + "resources/"
)

// templateTags returns the tags by which cluster-autoscaler grows a group from zero.
func templateTags(g scenarios.Group) map[string]string {
	t := g.Template
	if t == nil {
		told := nodeshape.Told(g)
		t = &scenarios.Template{
			Labels: map[string]string{}, Taints: g.Taints, Resources: g.Resources, CPU: told.CPU, Memory: told.Memory,
		}
		if g.Spot {
			t.Labels[naming.SpotKey] = naming.SpotValue
		}
		if told.InstanceType != "" {
			t.Labels[wellknown.InstanceTypeLabel] = told.InstanceType
		}
		maps.Copy(t.Labels, nodeshape.GroupLabels(g))
	}
	values := map[string]string{}
	if t.CPU > 0 {
		values[resourceTag+"cpu"] = fmt.Sprintf("%dm", t.CPU)
	}
	if t.Memory > 0 {
		values[resourceTag+"memory"] = fmt.Sprint(int64(t.Memory))
	}
	for name, amount := range t.Resources {
		values[resourceTag+name] = fmt.Sprint(amount)
	}
	for key, value := range t.Labels {
		values[labelTag+key] = value
	}
	for _, taint := range t.Taints {
		values[templateTag+"taint/"+taint.Key] = taint.Value + ":" + taint.Effect
	}
	return values
}

// typeOf returns the instance type of one of the group's shapes.
func (a *autoScalingGroup) typeOf(shape int) string {
	return cmp.Or(a.Shapes[shape].InstanceType, instanceType(a.Spec))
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
