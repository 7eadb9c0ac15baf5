// Package site fixes the names and addresses of the simulated installation, on which the fakes
// and the autoscalers' launch settings must agree.
package site

import (
	"maps"
	"strings"
	"time"

	"github.com/simrun/simrun/scenarios"
)

// Epoch is time 0 of every run. It is where a synctest bubble's clock starts.
var Epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Names that hold on every cloud.
const (
	Cluster        = "simrun"
	KubernetesHost = "kubernetes.simrun.invalid"
	// WorkloadNamespace holds the scenario's pods.
	WorkloadNamespace = "default"
	GroupLabel        = "simrun/group"
	ZoneLabel         = "topology.kubernetes.io/zone"
	// MaxPods is a kubelet's default limit.
	MaxPods = 110
)

// AWS answers at its real host names, such as autoscaling.us-east-1.amazonaws.com.
const (
	AWSRegion    = "us-east-1"
	AWSAccount   = "000000000000"
	AWSAccessKey = "SIMRUNACCESSKEYID"
	AWSSecretKey = "simrun"
)

// Compute Engine answers at its real host name, compute.googleapis.com. The metadata service
// answers at any host, since its client ignores proxies.
const (
	GCEProject      = "simrun"
	GCERegion       = "us-central1"
	GCEMetadataHost = "metadata.simrun.invalid"
)

// OpenStack's services share one host, and Keystone's catalog leads to the others.
const (
	OpenStackHost     = "openstack.simrun.invalid"
	OpenStackAuthPath = "/identity/v3"
	OpenStackRegion   = "RegionOne"
	OpenStackUserID   = "simrun-user"
	OpenStackPassword = "simrun"
	OpenStackTrustID  = "simrun-trust"
	// MagnumRole is the role of managed node groups.
	MagnumRole = "worker"
)

// ClusterAPINamespace holds the Cluster API objects. One API server plays both clusters.
const ClusterAPINamespace = "default"

// Zone returns the cloud's name for a scenario's zone.
func Zone(cloud, zone string) string {
	prefix := ""
	switch cloud {
	case scenarios.AWS:
		prefix = AWSRegion
	case scenarios.GCE:
		prefix = GCERegion + "-"
	}
	return prefix + strings.TrimPrefix(zone, prefix)
}

// GroupLabels returns the labels that all nodes of a group share. A workload that names the group
// selects on all of them.
func GroupLabels(g scenarios.Group) map[string]string {
	labels := map[string]string{GroupLabel: g.Name}
	maps.Copy(labels, g.Labels)
	return labels
}

// NodeLabels returns the labels of a group's node in one of the scenario's zones, less its host name.
func NodeLabels(cloud string, g scenarios.Group, zone string) map[string]string {
	labels := map[string]string{
		"kubernetes.io/os":   "linux",
		"kubernetes.io/arch": "amd64",
		ZoneLabel:            Zone(cloud, zone),
	}
	if g.InstanceType != "" {
		labels[InstanceTypeLabel] = g.InstanceType
	}
	if key, value := SpotLabel(cloud); g.Spot {
		labels[key] = value
	}
	maps.Copy(labels, GroupLabels(g))
	return labels
}

// NodeSelector returns the selector of a workload's pods.
func NodeSelector(sc *scenarios.Scenario, w scenarios.Workload) map[string]string {
	selector := map[string]string{}
	maps.Copy(selector, w.NodeSelector)
	if zone, ok := selector[ZoneLabel]; ok {
		selector[ZoneLabel] = Zone(sc.Cloud, zone)
	}
	for _, g := range sc.AllGroups() {
		if g.Name == w.Group {
			maps.Copy(selector, GroupLabels(g))
		}
	}
	if w.Zone != "" {
		selector[ZoneLabel] = Zone(sc.Cloud, w.Zone)
	}
	return selector
}
