package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// The annotations by which Cluster API says whose a Node is.
const (
	ownerKind = "cluster.x-k8s.io/owner-kind"
	ownerName = "cluster.x-k8s.io/owner-name"
)

const deploymentLabel = "cluster.x-k8s.io/deployment-name"

var (
	groupLabels = []string{
		"eks.amazonaws.com/nodegroup",
		"alpha.eksctl.io/nodegroup-name",
		"kops.k8s.io/instancegroup",
		"cloud.google.com/gke-nodepool",
		"magnum.openstack.org/nodegroup",
		deploymentLabel,
		"kubernetes.azure.com/agentpool",
	}
	spotLabels = map[string]string{
		"eks.amazonaws.com/capacityType":        "SPOT",
		"karpenter.sh/capacity-type":            "spot",
		"node-lifecycle":                        "spot",
		"lifecycle":                             "Ec2Spot",
		"cloud.google.com/gke-spot":             "true",
		"cloud.google.com/gke-preemptible":      "true",
		"cluster.x-k8s.io/interruptible":        "",
		"kubernetes.azure.com/scalesetpriority": "spot",
	}
	setSuffix = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2-9]{5,}$`)
)

// group is a scenario's group in the making.
type group struct {
	scenarios.Group
	// origin is what the cluster calls it. On a cloud with zonal groups, several can share one.
	origin string
	nodes  []*corev1.Node
	// bounded is set once a real minimum and maximum are known.
	bounded bool
	// asg is nil unless its Auto Scaling group was given.
	asg *autoScalingGroup
}

// identify names a node's group, and says whether the autoscaler may be in charge of it.
func (im *importer) identify(n *corev1.Node) (name string, managed bool) {
	if _, ok := n.Labels["node-role.kubernetes.io/control-plane"]; ok ||
		n.Labels["magnum.openstack.org/role"] == "master" {
		return "control-plane", false
	}
	if pool := n.Labels[karpenter.PoolLabel]; im.pools[pool] != nil {
		return pool, true
	}
	if im.escalator != nil {
		for _, g := range im.escalator.NodeGroups {
			if value, ok := n.Labels[g.LabelKey]; ok && value == g.LabelValue {
				return g.Name, true
			}
		}
	}
	if a := im.asgOf(n); a != nil && len(im.GroupLabels) == 0 {
		return a.origin(), im.escalator == nil
	}
	for _, key := range slices.Concat(im.GroupLabels, groupLabels) {
		if name := n.Labels[key]; name != "" {
			return name, im.escalator == nil
		}
	}
	if owner := n.Annotations[ownerName]; owner != "" {
		return im.deploymentOf(owner, n.Annotations[ownerKind]), true
	}
	name = cmp.Or(n.Labels[karpenter.PoolLabel], "other-"+n.Labels[wellknown.InstanceTypeLabel])
	im.notes.add(
		"nodes with no known group label form unmanaged groups, unless --group-label names yours",
		strings.TrimSuffix(name, "-"),
	)
	return name, false
}

// deploymentOf returns the MachineDeployment that owns a MachineSet. Without the set's own object,
// a generated suffix tells.
func (im *importer) deploymentOf(owner, kind string) string {
	if kind != scenarios.MachineSet {
		return owner
	}
	for _, s := range im.scalables {
		if s.Kind == kind && s.Metadata.Name == owner {
			return cmp.Or(s.Metadata.Labels[deploymentLabel], owner)
		}
	}
	return setSuffix.ReplaceAllString(owner, "")
}

func realZone(n *corev1.Node) string {
	return cmp.Or(n.Labels[corev1.LabelTopologyZone], n.Labels[corev1.LabelFailureDomainBetaZone])
}

// zone returns the scenario's name for a real zone. The fakes have one region, so its letter is enough.
func (im *importer) zone(zone string) string {
	if last := zone[max(len(zone)-1, 0):]; im.cloud.ZonePrefix != "" && last >= "a" {
		return last
	}
	return cmp.Or(zone, "a")
}

func (im *importer) findGroups() {
	byKey, zonesOf := map[string]*group{}, map[string]int{}
	for _, name := range sortedKeys(im.nodes) {
		n := im.nodes[name]
		origin, managed := im.identify(n)
		key := origin
		if !im.cloud.MultiZone {
			key += "\x00" + im.zone(realZone(n))
		}
		if byKey[key] == nil {
			byKey[key] = newGroup(origin, managed)
			zonesOf[origin]++
		}
		byKey[key].nodes, im.groupOf[name] = append(byKey[key].nodes, n), byKey[key]
	}
	for _, key := range sortedKeys(byKey) {
		g := byKey[key]
		if zonesOf[g.origin] == 1 {
			key = g.origin
		}
		g.Name = im.groupNames.take(key)
		im.describe(g)
		im.groups = append(im.groups, g)
	}
}

func newGroup(origin string, managed bool) *group {
	g := scenariofile.DefaultGroup("", 0)
	g.Managed, g.Labels, g.Resources = managed, map[string]string{}, map[string]int{}
	return &group{Group: g, origin: origin}
}

// describe gives a group what all of its nodes have, and the size of the largest.
func (im *importer) describe(g *group) {
	first := g.nodes[0]
	g.Size, g.Zones, g.CPU, g.Memory = len(g.nodes), nil, 1, 1<<20
	shared := maps.Clone(first.Labels)
	for _, n := range g.nodes {
		g.Zones = append(g.Zones, im.zone(realZone(n)))
		g.CPU = max(g.CPU, scenarios.MilliCPU(n.Status.Allocatable.Cpu().MilliValue()))
		g.Memory = max(g.Memory, scenarios.Bytes(n.Status.Allocatable.Memory().Value()))
		for name, amount := range n.Status.Allocatable {
			if slices.Contains(im.resources, string(name)) || name == corev1.ResourcePods ||
				strings.HasSuffix(string(name), "/gpu") {
				g.Resources[string(name)] = max(g.Resources[string(name)], int(amount.Value()))
			}
		}
		maps.DeleteFunc(shared, func(key, value string) bool { have, ok := n.Labels[key]; return !ok || have != value })
		if limit := im.attachLimits[n.Name]; limit > 0 {
			g.AttachLimit = min(cmp.Or(g.AttachLimit, limit), limit)
		}
	}
	for key, value := range spotLabels {
		spot := func(n *corev1.Node) bool { have, ok := n.Labels[key]; return ok && have == value }
		if _, all := shared[key]; !all && im.pools[g.origin] == nil && slices.ContainsFunc(g.nodes, spot) {
			im.notes.add("groups of both spot and on-demand nodes are all on demand", g.Name)
		}
	}
	g.Memory = wholeMiB(g.Memory)
	maps.DeleteFunc(
		g.Resources,
		func(name string, amount int) bool {
			return amount == 0 || name == "pods" && amount == wellknown.MaxPods
		},
	)
	slices.Sort(g.Zones)
	g.Zones, g.InstanceType = slices.Compact(g.Zones), shared[wellknown.InstanceTypeLabel]
	if im.pools[g.origin] != nil {
		g.Taints = im.poolTaints(g.origin)
		return
	}
	if mixed := im.shapesOf(g); len(mixed) > 1 && im.cloud.Mixed {
		im.mix(g, mixed)
	} else if slices.ContainsFunc(g.nodes, func(n *corev1.Node) bool {
		return n.Status.Allocatable.Cpu().MilliValue() < int64(g.CPU)*9/10 ||
			n.Status.Allocatable.Memory().Value() < int64(g.Memory)/10*9
	}) {
		im.notes.add("groups with nodes of several sizes get the largest for all", g.Name)
	}
	im.findTaints(g)
	im.label(g, shared)
	if first.Annotations[ownerKind] == scenarios.MachinePool && slices.Contains(im.cloud.Kinds, scenarios.MachinePool) {
		g.Kind = scenarios.MachinePool
	}
}

// label keeps all that the simulated cloud does not give a node itself. Even a label that nothing
// selects by can keep cluster-autoscaler from balancing two groups.
func (im *importer) label(g *group, shared map[string]string) {
	for key, value := range shared {
		spot, tellsSpot := spotLabels[key]
		g.Spot = g.Spot || tellsSpot && value == spot && im.cloud.SpotKey != ""
		switch {
		case key == wellknown.ZoneLabel || manifest.StandardKey(key) != key || im.cloud.MakesUp(key):
		case key == corev1.LabelOSStable && value == "linux", key == corev1.LabelArchStable && value == "amd64":
		default:
			g.Labels[key] = value
		}
	}
}
