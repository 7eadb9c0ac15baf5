package site

import (
	"fmt"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/scenarios"
)

// InstanceTypeLabel is on the nodes of a group that names its instance type.
const InstanceTypeLabel = "node.kubernetes.io/instance-type"

// The tags by which groups are discovered, unless a group's cloudTags say otherwise.
const (
	AWSEnabledTag    = "k8s.io/cluster-autoscaler/enabled"
	AWSClusterTag    = "k8s.io/cluster-autoscaler/" + Cluster
	ClusterNameLabel = "cluster.x-k8s.io/cluster-name"
	MagnumRoleTag    = "role"
)

// SpotLabel returns the label that tells a spot node on a cloud. The key is empty if it has none.
func SpotLabel(cloud string) (key, value string) {
	switch cloud {
	case scenarios.AWS:
		return "eks.amazonaws.com/capacityType", "SPOT"
	case scenarios.GCE:
		return "cloud.google.com/gke-spot", "true"
	case scenarios.ClusterAPI:
		return "cluster.x-k8s.io/interruptible", ""
	}
	return "", ""
}

// CloudTags returns what a discovery flag can match on a group: an Auto Scaling group's tags, a
// Cluster API object's labels, or a Magnum group's role.
func CloudTags(cloud string, g scenarios.Group) map[string]string {
	tags := map[string]string{}
	switch {
	case cloud == scenarios.ClusterAPI:
		tags[ClusterNameLabel] = Cluster
	case cloud == scenarios.AWS && g.Managed:
		tags[AWSEnabledTag], tags[AWSClusterTag] = "true", "owned"
	case cloud == scenarios.Magnum && g.Managed:
		tags[MagnumRoleTag] = MagnumRole
	}
	maps.Copy(tags, g.CloudTags)
	return tags
}

// PodLimit is how many pods one of the group's nodes takes.
func PodLimit(g scenarios.Group) int {
	if limit, ok := g.Resources["pods"]; ok {
		return limit
	}
	return MaxPods
}

// CloudLabels are those that a fake makes up for a node as it starts. Neither a template nor an
// invariant knows them beforehand, so a selector can use one only if every group states it.
var CloudLabels = []string{
	InstanceTypeLabel, "kubernetes.io/hostname", "topology.kubernetes.io/region", "topology.gke.io/zone",
	"magnum.openstack.org/role", "magnum.openstack.org/nodegroup",
}

// Selects reports whether a selector matches a group's nodes in any of its zones.
func Selects(selector map[string]string, cloud string, g scenarios.Group) bool {
	return slices.ContainsFunc(g.Zones, func(zone string) bool { return Matches(selector, NodeLabels(cloud, g, zone)) })
}

// Matches reports whether labels has all of the selector's.
func Matches(selector, labels map[string]string) bool {
	for key, want := range selector {
		if got, ok := labels[key]; !ok || got != want {
			return false
		}
	}
	return true
}

// CheckSelectors holds each workload's nodeSelector against the labels that the groups' nodes get.
func CheckSelectors(sc *scenarios.Scenario) (problems []catalogue.Problem) {
	groups := sc.AllGroups()
	for i, w := range sc.Workloads {
		if len(w.NodeSelector) == 0 {
			continue
		}
		path, before := fmt.Sprintf("workloads[%d].nodeSelector", i), len(problems)
		selector := NodeSelector(sc, w)
		for _, key := range slices.Sorted(maps.Keys(w.NodeSelector)) {
			silent := func(g scenarios.Group) bool { return NodeLabels(sc.Cloud, g, "")[key] == "" }
			want := w.NodeSelector[key]
			if key == ZoneLabel {
				want = Zone(sc.Cloud, want)
			}
			if selector[key] != want {
				problems = append(problems, catalogue.Problem{Path: path + "." + key, Message: fmt.Sprintf("the workload's group or zone already selects %s=%s", key, selector[key])})
			} else if slices.Contains(CloudLabels, key) && slices.ContainsFunc(groups, silent) {
				problems = append(problems, catalogue.Problem{Path: path + "." + key, Message: "the cloud makes up " + key + "; select by group, zone or a label of your own, or state it on every group"})
			}
		}
		if len(problems) == before && !slices.ContainsFunc(groups, func(g scenarios.Group) bool { return Selects(selector, sc.Cloud, g) }) {
			problems = append(problems, catalogue.Problem{Path: path, Warning: true, Message: fmt.Sprintf("no group has these labels, so the pods of %q never run", w.Name)})
		}
	}
	return problems
}
