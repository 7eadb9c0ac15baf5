package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

const (
	autoscalerTag = "k8s.io/cluster-autoscaler/"
	templateTag   = autoscalerTag + "node-template/"
)

// autoScalingGroup is one entry of aws autoscaling describe-auto-scaling-groups.
type autoScalingGroup struct {
	Name                              string `json:"AutoScalingGroupName"`
	ARN                               string `json:"AutoScalingGroupARN"`
	MinSize, MaxSize, DesiredCapacity int
	AvailabilityZones                 []string
	Instances                         []struct{ InstanceID string }
	SuspendedProcesses                []struct{ ProcessName string }
	Tags                              []struct{ Key, Value string }
	MixedInstancesPolicy              struct {
		LaunchTemplate struct {
			Overrides []struct{ InstanceType, WeightedCapacity string }
		}
	}
}

func (d *Dump) addASGs(list []byte) error {
	var all []*autoScalingGroup
	var bounds []struct{ MaxSize *int }
	if err := cmp.Or(json.Unmarshal(list, &all), json.Unmarshal(list, &bounds)); err != nil {
		return fmt.Errorf("this is not a valid list of Auto Scaling groups: %w", err)
	}
	for i, a := range all {
		switch {
		case a == nil:
			continue
		case a.Name == "" || bounds[i].MaxSize == nil:
			return errors.New("an Auto Scaling group lacks its name or its bounds; dump the groups without --query")
		case d.asgs[a.Name] != nil && d.asgs[a.Name].ARN != a.ARN:
			return fmt.Errorf("two Auto Scaling groups are called %s; give only those of this cluster's region", a.Name)
		}
		d.asgs[a.Name] = a
	}
	return nil
}

func (a *autoScalingGroup) tag(key string) string {
	for _, t := range a.Tags {
		if t.Key == key {
			return t.Value
		}
	}
	return ""
}

// origin is what the cluster's nodes call the group.
func (a *autoScalingGroup) origin() string {
	return cmp.Or(
		a.tag("eks:nodegroup-name"),
		a.tag("alpha.eksctl.io/nodegroup-name"),
		a.tag("kops.k8s.io/instancegroup"),
		a.Name,
	)
}

// clusters names those that its tags say it belongs to.
func (a *autoScalingGroup) clusters() (names []string) {
	for _, t := range a.Tags {
		if name, ok := strings.CutPrefix(t.Key, "kubernetes.io/cluster/"); ok {
			names = append(names, name)
		} else if name, ok := strings.CutPrefix(t.Key, autoscalerTag); ok && name != "enabled" && !strings.Contains(name, "/") {
			names = append(names, name)
		} else if t.Key == "eks:cluster-name" {
			names = append(names, t.Value)
		}
	}
	return names
}

// asgOf returns the group that lists a node's instance, or nil.
func (d *Dump) asgOf(n *corev1.Node) *autoScalingGroup {
	if d.byInstance == nil {
		d.byInstance = map[string]*autoScalingGroup{}
		for _, a := range d.asgs {
			for _, i := range a.Instances {
				d.byInstance[i.InstanceID] = a
			}
		}
	}
	return d.byInstance[n.Spec.ProviderID[strings.LastIndexByte(n.Spec.ProviderID, '/')+1:]]
}

// clusterNames returns what the nodes, their Auto Scaling groups and the autoscaler's flags call this cluster.
func (im *importer) clusterNames() map[string]bool {
	var known []string
	for _, n := range im.nodes {
		known = append(known, n.Labels["alpha.eksctl.io/cluster-name"])
		if a := im.asgOf(n); a != nil {
			known = append(known, a.clusters()...)
		}
	}
	var discovered autoScalingGroup
	for key, values := range im.wantedTags(im.program.value("node-group-auto-discovery")) {
		discovered.Tags = append(discovered.Tags, struct{ Key, Value string }{key, cmp.Or(values...)})
	}
	found := map[string]bool{}
	for _, name := range append(known, discovered.clusters()...) {
		found[name] = name != ""
	}
	return found
}

// readASGs completes the groups that have nodes, and adds this cluster's others. An account may hold several clusters.
func (im *importer) readASGs() {
	if len(im.asgs) > 0 && im.Cloud != scenarios.AWS {
		im.notes.add("Auto Scaling groups are not read, since the cloud is " + im.Cloud)
		return
	}
	ours := im.clusterNames()
	isOurs := func(a *autoScalingGroup) bool {
		return slices.ContainsFunc(a.clusters(), func(cluster string) bool { return ours[cluster] })
	}
	rest := maps.Clone(im.asgs)
	for _, g := range im.groups {
		a := im.asgOf(g.nodes[0])
		for _, name := range sortedKeys(rest) {
			// Another cluster may have a group of the same name.
			if other := rest[name]; a == nil && other.origin() == g.origin && len(other.Instances) == 0 && isOurs(other) {
				a = other
			}
		}
		if a != nil {
			delete(rest, a.Name)
			im.completeFrom(a, g)
		}
	}
	for _, name := range sortedKeys(rest) {
		a := rest[name]
		if !isOurs(a) {
			im.notes.add("Auto Scaling groups that no tag ties to this cluster are left out", name)
			continue
		}
		g := newGroup(a.origin(), true)
		g.Name, im.groups = im.groupNames.take(g.origin), append(im.groups, g)
		im.completeFrom(a, g)
		im.describeEmpty(g)
	}
}

func (im *importer) completeFrom(a *autoScalingGroup, g *group) {
	g.asg, g.Template, g.CloudTags = a, &scenarios.Template{
		Labels:    map[string]string{},
		Resources: map[string]int{},
	}, map[string]string{}
	for _, t := range a.Tags {
		if !readTemplateTag(g.Template, t.Key, t.Value) &&
			(strings.HasPrefix(t.Key, autoscalerTag) || strings.HasPrefix(t.Key, "eks:")) {
			g.CloudTags[t.Key] = t.Value
		}
	}
	for _, zone := range a.AvailabilityZones {
		if len(g.nodes) == 0 && zone == a.AvailabilityZones[0] {
			g.Zones = nil
		}
		if !slices.Contains(g.Zones, im.zone(zone)) {
			g.Zones = append(g.Zones, im.zone(zone))
		}
	}
	for _, p := range a.SuspendedProcesses {
		if slices.Contains(im.cloud.Processes, p.ProcessName) {
			g.SuspendedProcesses = append(g.SuspendedProcesses, p.ProcessName)
		}
	}
	im.readOverrides(a, g)
	if a.DesiredCapacity != g.Size {
		im.notes.add("groups start with the nodes that they have, and not at their desired capacity", g.Name)
	}
	im.setBounds(g, a.MinSize, a.MaxSize)
}

func (im *importer) readOverrides(a *autoScalingGroup, g *group) {
	var mixed []scenarios.InstanceOverride
	weights := map[string]int{}
	for _, o := range a.MixedInstancesPolicy.LaunchTemplate.Overrides {
		if o.InstanceType == "" {
			im.notes.add("groups that pick their types by requirements keep to those that they have", g.Name)
			return
		}
		shape := im.shapeOf(o.InstanceType, g)
		weight, _ := strconv.Atoi(o.WeightedCapacity) // Most groups have none.
		shape.Weight = max(weight, 1)
		mixed, weights[o.InstanceType] = append(mixed, shape), shape.Weight
	}
	if len(mixed) == 0 {
		return
	}
	g.Size, g.CPU, g.Memory = 0, mixed[0].CPU, mixed[0].Memory
	for _, n := range g.nodes {
		g.Size += max(weights[n.Labels[wellknown.InstanceTypeLabel]], 1)
	}
	im.mix(g, mixed)
}

// readTemplateTag reports whether a tag is one that describes the group's nodes.
func readTemplateTag(t *scenarios.Template, key, value string) bool {
	path, isTemplate := strings.CutPrefix(key, templateTag)
	kind, name, _ := strings.Cut(path, "/")
	amount, _ := resource.ParseQuantity(value) // As for cluster-autoscaler, one that cannot be read tells nothing.
	switch text, effect, _ := strings.Cut(value, ":"); {
	case !isTemplate:
		return false
	case kind == "label":
		t.Labels[name] = value
	case kind == "taint" && slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, effect):
		t.Taints = append(t.Taints, scenarios.Taint{Key: name, Value: text, Effect: effect})
	case path == "resources/cpu":
		t.CPU = scenarios.MilliCPU(amount.MilliValue())
	case path == "resources/memory":
		t.Memory = scenarios.Bytes(amount.Value())
	case kind == "resources" && !amount.IsZero():
		t.Resources[name] = int(amount.Value())
	default:
		return false
	}
	return true
}

// describeEmpty takes the tags of a group that has no node at their word.
func (im *importer) describeEmpty(g *group) {
	t := g.Template
	maps.Copy(g.Labels, t.Labels)
	maps.Copy(g.Resources, t.Resources)
	g.Taints, g.CPU, g.Memory = t.Taints, cmp.Or(t.CPU, g.CPU), cmp.Or(t.Memory, g.Memory)
	g.Spot = t.Labels[im.cloud.SpotKey] == im.cloud.SpotValue
	if _, _, gpus := guessSize(nodeshape.Shapes(g.Group)[0].InstanceType); gpus > 0 && g.Resources[gpuResource] == 0 {
		g.Resources[gpuResource] = gpus
	}
	im.notes.add(
		"groups that have no node get the labels and taints of their tags, and a size guessed from their type; correct them",
		g.Name,
	)
}

const gpuResource = "nvidia.com/gpu"

var instanceName = regexp.MustCompile(`^([a-z]+)\d[a-z0-9-]*\.(\d{0,3})(x?)large$`)

// guessSize goes by how EC2 names its types. It returns zeroes for a name that it cannot read.
func guessSize(instanceType string) (cpu scenarios.MilliCPU, memory scenarios.Bytes, gpus int) {
	match := instanceName.FindStringSubmatch(instanceType)
	if match == nil {
		return 0, 0, 0
	}
	cores := 2
	if match[3] == "x" {
		times, _ := strconv.Atoi(match[2]) // None is once.
		cores = 4 * max(times, 1)
	}
	gibPerCore := cmp.Or(map[string]int{"c": 2, "r": 8, "i": 8, "z": 8, "p": 8, "x": 16}[match[1]], 4)
	if match[1] == "g" || match[1] == "p" {
		gpus = 1
	}
	return scenarios.MilliCPU(1000 * cores), scenarios.Bytes(cores*gibPerCore) << 30, gpus
}
