package scenariofile

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/scenarios"
)

// pools makes a group of each NodePool, and checks the groups that give one its first nodes.
func (v *validator) pools() {
	if !v.has("groups") && !karpenter.HasPools(v.sc) {
		v.refuse("", `the scenario needs "groups"`)
	} else if len(v.sc.Groups) == 0 && !karpenter.HasPools(v.sc) {
		v.refuse("groups", "groups must not be empty")
	}
	for i, o := range v.sc.Objects {
		if path := index("objects", i); o.Kind == karpenter.PoolKind {
			v.word(path+".metadata.name", "the name of a NodePool", o.Metadata.Name)
			if v.cloud != nil && !v.cloud.Pools {
				v.refuse(path+".kind", "there are no NodePools on %s", v.cloud.Name)
			}
		}
	}
	for _, g := range v.sc.AllGroups() {
		if v.groups[g.Name] == nil {
			v.groups[g.Name], v.groupNames, v.zones = &g, append(v.groupNames, g.Name), append(v.zones, g.Zones...)
		}
	}
	for i, g := range v.sc.Groups {
		if path := index("groups", i); v.isPool(g.Name) {
			v.firstNodes(path, g)
		} else if len(g.FirstNodes) > 0 {
			v.refuseKey(path+".firstNodes", "firstNodes needs a NodePool named %s in objects", g.Name)
		}
	}
	v.instanceTypes()
}

func (v *validator) isPool(group string) bool {
	return karpenter.Named(v.sc, karpenter.PoolKind, group)
}

// firstNodes refuses the keys of a group that its NodePool decides.
func (v *validator) firstNodes(path string, g scenarios.Group) {
	v.zones = append(v.zones, "a", "b", "c")
	count := 0
	for i, like := range g.FirstNodes {
		count += like.Count
		v.word(index(path+".firstNodes", i)+".zone", "the zone", like.Zone)
		v.zones = append(v.zones, like.Zone)
	}
	if count > 0 && count != g.Size {
		v.refuse(path+".size", "size is %d, but firstNodes has %d", g.Size, count)
	}
	for _, key := range []string{
		"min", "max", "cpu", "memory", "labels", "taints", "resources", "managed", "victim", "cloudTags", "price",
		"template", "mixedInstances", "suspendedProcesses",
	} {
		if v.has(path + "." + key) {
			v.refuseKey(path+"."+key, "this group gives a NodePool its first nodes, so it takes no %s", key)
		}
	}
}

func (v *validator) instanceTypes() {
	if len(v.sc.InstanceTypes) > 0 && !karpenter.HasPools(v.sc) {
		v.refuseKey("instanceTypes", "only a NodePool launches these; a group states its own cpu and memory")
	}
	for i, t := range v.sc.InstanceTypes {
		path := index("instanceTypes", i)
		v.word(path+".name", "the instance type", t.Name)
		if slices.ContainsFunc(v.sc.InstanceTypes[:i], func(o scenarios.InstanceType) bool { return o.Name == t.Name }) {
			v.refuse(path+".name", "there is already an instance type named %q", t.Name)
		}
		if t.CPU%1000 != 0 {
			v.refuse(path+".cpu", "an instance type has a whole number of processors")
		}
		if t.Memory < 1<<30 && v.has(path+".memory") {
			v.refuse(path+".memory", "an instance type needs at least 1Gi, since the kubelet keeps some back")
		}
	}
}

// notOnPool refuses a verb that needs a group with a target.
func (v *validator) notOnPool(path, group, instead string) {
	if g := v.groups[group]; g != nil &&
		(v.isPool(group) || g.Managed && karpenter.TakesGroups(v.sc)) {
		v.refuseKey(path, "%s is a NodePool, which has no Auto Scaling group; %s", group, instead)
	}
}

func (v *validator) setPrice(path string) {
	if !karpenter.HasPools(v.sc) {
		v.refuseKey(path, "setPrice needs a NodePool; a group states its own price")
	}
}

func (v *validator) releaseImage(path string) {
	if !karpenter.HasPools(v.sc) && !karpenter.TakesGroups(v.sc) {
		v.refuseKey(path, "releaseImage needs a NodePool; rollout replaces a group's servers")
	}
}

// notice checks a verb by which the cloud gives news of some servers.
func (v *validator) notice(path string, nodes *scenarios.Nodes) {
	v.nodes(path, nodes, false)
	if v.cloud != nil && !v.cloud.Notifies {
		v.refuseKey(path, "%s gives no such notice here; use reclaim", v.cloud.Name)
	}
}

func (v *validator) subnets() {
	if len(v.sc.Subnets) > 0 && v.cloud != nil && !v.cloud.Subnets {
		v.refuseKey("subnets", "the subnets of %s are not modelled; use a stockout", v.cloud.Name)
	}
	for i, s := range v.sc.Subnets {
		path := index("subnets", i) + ".zone"
		v.zoneName(path, s.Zone)
		if slices.ContainsFunc(v.sc.Subnets[:i], func(other scenarios.Subnet) bool { return other.Zone == s.Zone }) {
			v.refuse(path, "the zone %q already has a subnet; add up their addresses", s.Zone)
		}
	}
}

// staticPools counts the nodes that Karpenter is to keep in each NodePool that has replicas.
func staticPools(nodes *peaks, path string, objects []scenarios.Object) {
	for i, o := range objects {
		if o.Kind == karpenter.PoolKind {
			nodes.raise(o.Metadata.Name, replicasIn(o.Body), index(path, i)+".spec.replicas")
		}
	}
}

// replicasIn returns the spec.replicas of an object or of a patch, or 0.
func replicasIn(body json.RawMessage) int {
	var object struct{ Spec struct{ Replicas float64 } }
	_ = json.Unmarshal(body, &object) // What is no number makes no node.
	return int(min(object.Spec.Replicas, math.MaxInt32))
}
