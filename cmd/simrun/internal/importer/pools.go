package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

func (d *Dump) addPool(p *karpenter.NodePool) {
	d.pools[p.Name] = &karpenter.NodePool{ObjectMeta: metav1.ObjectMeta{Name: p.Name}, Spec: p.Spec}
}

// addNodeClass leaves out the names of the user's own role and tags.
func (d *Dump) addNodeClass(c *karpenter.EC2NodeClass) {
	c.Spec.Role, c.Spec.InstanceProfile, c.Spec.Tags = "", "", nil
	d.nodeClasses[c.Name] = &karpenter.EC2NodeClass{ObjectMeta: metav1.ObjectMeta{Name: c.Name}, Spec: c.Spec}
}

// karpenterSettings are the variables that change what Karpenter decides. None can hold a secret.
var karpenterSettings = []string{
	"BATCH_IDLE_DURATION", "BATCH_MAX_DURATION", "FEATURE_GATES", "MIN_VALUES_POLICY", "PREFERENCE_POLICY",
	"RESERVED_ENIS", "VM_MEMORY_OVERHEAD_PERCENT",
}

// noteKarpenter keeps the settings of Karpenter, if it is among a pod's containers.
func (d *Dump) noteKarpenter(namespace string, spec *corev1.PodSpec) {
	for _, c := range spec.Containers {
		if !strings.Contains(c.Image, "karpenter/controller") {
			continue
		}
		env := map[string]string{}
		for _, variable := range c.Env {
			if variable.Name == "INTERRUPTION_QUEUE" {
				env[variable.Name] = "interruptions"
			} else if slices.Contains(karpenterSettings, variable.Name) && variable.Value != "" {
				env[variable.Name] = variable.Value
			}
		}
		d.karpenterEnv, d.karpenterAccount = env, accountOf(namespace, spec)
	}
}

// configureKarpenter makes the pools' groups into their first nodes, and every other group a bystander.
func (im *importer) configureKarpenter(sc *scenarios.Scenario) {
	sc.Autoscaler = scenarios.Autoscaler{Kind: scenarios.KindKarpenter, Loop: true, Env: im.karpenterEnv}
	if im.karpenterEnv == nil {
		im.notes.add("Karpenter's own pod was not found, so its settings are the defaults")
	}
	for i := range sc.Groups {
		g := &sc.Groups[i]
		if im.pools[g.Name] == nil {
			g.Managed = false
			continue
		}
		first := scenariofile.DefaultGroup(g.Name, g.Size)
		first.Zones, first.AttachLimit = g.Zones, g.AttachLimit
		for _, n := range im.groups[i].nodes {
			first.FirstNodes = withNode(first.FirstNodes, scenarios.FirstNodes{
				InstanceType: im.instanceTypeOf(n, sc), Zone: im.zone(realZone(n)),
				Spot: n.Labels[karpenter.CapacityTypeLabel] == karpenter.Spot,
			})
		}
		*g = first
	}
	for _, name := range sortedKeys(im.pools) {
		sc.Objects = append(sc.Objects, manifest.ObjectOf(im.pools[name]))
		if class := im.pools[name].Spec.Template.Spec.NodeClassRef.Name; im.nodeClasses[class] == nil {
			im.notes.add("EC2NodeClasses that were not given are the default one", class)
		}
	}
	for _, name := range sortedKeys(im.nodeClasses) {
		sc.Objects = append(sc.Objects, manifest.ObjectOf(im.nodeClasses[name]))
	}
}

func withNode(all []scenarios.FirstNodes, node scenarios.FirstNodes) []scenarios.FirstNodes {
	for i, like := range all {
		node.Count = like.Count
		if like == node {
			all[i].Count++
			return all
		}
	}
	node.Count = 1
	return append(all, node)
}

// instanceTypeOf adds the node's type to the scenario, unless the cloud has it.
func (im *importer) instanceTypeOf(n *corev1.Node, sc *scenarios.Scenario) string {
	name := cmp.Or(n.Labels[wellknown.InstanceTypeLabel], "unknown.type")
	if slices.Contains(im.cloud.InstanceTypes, name) ||
		slices.ContainsFunc(sc.InstanceTypes, func(t scenarios.InstanceType) bool { return t.Name == name }) {
		return name
	}
	label := func(key string) int64 {
		value, _ := strconv.ParseInt(n.Labels[karpenter.AWSGroup+"/instance-"+key], 10, 32) // 0 stands for unknown.
		return value
	}
	cpu := max(label("cpu"), n.Status.Allocatable.Cpu().Value(), 1)
	mib := max(label("memory"), n.Status.Allocatable.Memory().Value()>>20, 1024)
	sc.InstanceTypes = append(sc.InstanceTypes, scenarios.InstanceType{
		Name: name, CPU: scenarios.MilliCPU(cpu * 1000), Memory: scenarios.Bytes(mib << 20),
		Arch: cmp.Or(n.Labels[corev1.LabelArchStable], "amd64"), GPUs: int(label("gpu-count")),
		Price: float64(cpu*48) / 1000, SpotPrice: float64(cpu*19) / 1000,
	})
	im.notes.add("instance types that the catalogue lacks get a guessed price; correct it under instanceTypes", name)
	return name
}

func (im *importer) poolTaints(pool string) (taints []scenarios.Taint) {
	for _, t := range im.pools[pool].Spec.Template.Spec.Taints {
		taints = append(taints, scenarios.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
	}
	return taints
}
