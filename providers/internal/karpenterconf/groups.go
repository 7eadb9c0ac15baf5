package karpenterconf

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// Translate returns the scenario with a NodePool for each managed group that has none. Its nodes have just
// the group's room and price, so that a comparison with another autoscaler is fair.
func (s Settings) Translate(written *scenarios.Scenario) (*scenarios.Scenario, []catalog.Problem, error) {
	t := translation{Scenario: new(*written), isolated: s.on("ISOLATED_VPC")}
	t.Groups, t.Timeline = slices.Clone(t.Groups), slices.Clone(t.Timeline)
	t.Objects, t.InstanceTypes = slices.Clone(t.Objects), slices.Clone(t.InstanceTypes)
	for i := range t.Groups {
		t.group(fmt.Sprintf("groups[%d]", i), &t.Groups[i])
	}
	for i, step := range t.Timeline {
		if step.CreateGroup != nil {
			t.Timeline[i].CreateGroup = new(*step.CreateGroup)
			t.group(fmt.Sprintf("timeline[%d].createGroup", i), t.Timeline[i].CreateGroup)
		}
	}
	// Groups that share a type may each have enlarged it, so their classes come last.
	for _, g := range t.plain {
		var machines []scenarios.InstanceType
		for _, shape := range nodeshape.Shapes(g) {
			machines = append(machines, *t.typeNamed(shape.InstanceType))
		}
		class := classFor(g, machines[0])
		t.Objects = append(t.Objects, manifest.ObjectOf(class), manifest.ObjectOf(poolFor(g, class.Name, machines)))
	}
	for _, step := range t.Timeline {
		t.step(step)
	}
	if !karpenter.HasPools(t.Scenario) {
		t.skip("it has no NodePool and no managed group")
	}
	if t.unsuited != "" {
		return nil, nil, &autoscaler.Skip{Reason: t.unsuited}
	}
	return t.Scenario, t.warnings, nil
}

type translation struct {
	*scenarios.Scenario
	isolated bool
	plain    []scenarios.Group
	warnings []catalog.Problem
	unsuited string
}

func (t *translation) skip(reason string) { t.unsuited = cmp.Or(t.unsuited, reason) }

func (t *translation) step(s scenarios.Step) {
	var group string
	switch {
	case s.Resize != nil:
		group = s.Resize.Group
	case s.Rollout != nil:
		group = s.Rollout.Group
	case s.DetachServer != nil:
		group = s.DetachServer.Group
	case s.CreateGroup != nil && s.CreateGroup.Size > 0:
		group = s.CreateGroup.Name
	}
	if karpenter.Named(t.Scenario, karpenter.PoolKind, group) {
		t.skip("its " + s.Verb() + " step needs a group with a target, which a NodePool is not")
	}
}

func (t *translation) group(path string, g *scenarios.Group) {
	if !g.Managed || karpenter.Named(t.Scenario, karpenter.PoolKind, g.Name) {
		return
	}
	if t.isolated {
		t.skip("with ISOLATED_VPC Karpenter cannot learn the prices of plain groups")
	}
	for _, name := range slices.Sorted(maps.Keys(g.Resources)) {
		if !slices.Contains([]string{"pods", autoscaler.GPUResource, string(corev1.ResourceEphemeralStorage)}, name) {
			t.skip("Karpenter knows of no node with " + name)
		}
	}
	if g.Min > 0 {
		t.warnings = append(t.warnings, catalog.Problem{
			Path:    path + ".min",
			Warning: true,
			Message: "a NodePool has no minimum, so Karpenter may take " + g.Name + " below it",
		})
	}
	g.InstanceType = cmp.Or(g.InstanceType, "own."+g.Name[:min(len(g.Name), 59)])
	for _, shape := range nodeshape.Shapes(*g) {
		t.addType(*g, shape)
	}
	t.plain = append(t.plain, *g)
}

// Karpenter expects an instance to hide this share of its memory, and the kubelet to keep some free.
const (
	hiddenMemory = 0.075
	keptFree     = 100 << 20
)

// hiddenOn returns the MiB that an architecture hides besides.
func hiddenOn(arch string) int64 {
	if arch == "arm64" {
		return 64
	}
	return 0
}

// typeNamed returns one of the scenario's types, which it first adds if that lacks it.
func (t *translation) typeNamed(name string) *scenarios.InstanceType {
	named := func(m scenarios.InstanceType) bool { return m.Name == name }
	if !slices.ContainsFunc(t.InstanceTypes, named) {
		t.InstanceTypes = append(t.InstanceTypes, scenarios.InstanceType{Name: name})
	}
	return &t.InstanceTypes[slices.IndexFunc(t.InstanceTypes, named)]
}

// addType makes sure of an instance type that has room for the shape.
func (t *translation) addType(g scenarios.Group, shape scenarios.InstanceOverride) {
	m := t.typeNamed(shape.InstanceType)
	m.Arch, m.GPUs = cmp.Or(g.Labels[corev1.LabelArchStable], "amd64"), max(m.GPUs, g.Resources[autoscaler.GPUResource])
	mib := int64(math.Ceil(float64(shape.Memory+keptFree)/(1<<20)/(1-hiddenMemory))) + 2 + hiddenOn(m.Arch)
	m.CPU, m.Memory = max(m.CPU, (shape.CPU+999)/1000*1000), max(m.Memory, scenarios.Bytes(mib<<20))
	// Karpenter uses nothing that has no price.
	price := cmp.Or(shape.Price, 0.048*float64(m.CPU)/1000)
	if g.Spot {
		m.Price, m.SpotPrice = cmp.Or(m.Price, price), price
	} else {
		m.Price = price
	}
}

// classFor has the kubelet keep back all that the machine has beyond the group's room.
func classFor(g scenarios.Group, machine scenarios.InstanceType) *karpenter.EC2NodeClass {
	class, shape := karpenter.DefaultClass("group-"+g.Name), nodeshape.Shapes(g)[0]
	mib := int64(machine.Memory>>20) - hiddenOn(machine.Arch)
	visible := (mib - int64(math.Ceil(float64(mib)*hiddenMemory))) << 20
	class.Spec.Kubelet = karpenter.Kubelet{MaxPods: new(int32(nodeshape.PodLimit(g))), KubeReserved: map[string]string{
		"cpu":    fmt.Sprintf("%dm", machine.CPU-shape.CPU),
		"memory": strconv.FormatInt(visible-keptFree-int64(shape.Memory), 10),
	}}
	if free := g.Resources[string(corev1.ResourceEphemeralStorage)]; free > 0 {
		size := fmt.Sprintf("%dGi", (free>>30+2)*10/9+1)
		class.Spec.Disks = []karpenter.Disk{{DeviceName: "/dev/xvda", RootVolume: true, EBS: karpenter.EBS{VolumeSize: size}}}
	}
	return class
}

func poolFor(g scenarios.Group, class string, machines []scenarios.InstanceType) *karpenter.NodePool {
	p := &karpenter.NodePool{
		ObjectMeta: metav1.ObjectMeta{Name: g.Name, Annotations: map[string]string{karpenter.FromGroup: "true"}},
	}
	var names []string
	for _, m := range machines {
		names = append(names, m.Name)
	}
	capacityType, spec := karpenter.OnDemand, &p.Spec.Template.Spec
	labels := nodeshape.GroupLabels(g)
	if g.Spot {
		capacityType = karpenter.Spot
	}
	p.Spec.Template.Metadata.Labels, spec.NodeClassRef = labels, karpenter.ClassNamed(class)
	spec.Requirements = []karpenter.Requirement{
		karpenter.In(corev1.LabelInstanceTypeStable, names...),
		karpenter.In(corev1.LabelTopologyZone, g.Zones...),
		karpenter.In(karpenter.CapacityTypeLabel, capacityType),
	}
	for _, taint := range g.Taints {
		spec.Taints = append(spec.Taints, kubeTaint(taint))
	}
	for _, taint := range g.StartupTaints {
		spec.StartupTaints = append(spec.StartupTaints, kubeTaint(taint.Taint))
	}
	most := int64(g.Max) * int64(machines[0].CPU) / int64(nodeshape.Shapes(g)[0].Weight)
	p.Spec.Limits = corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(most, resource.DecimalSI)}
	return p
}

func kubeTaint(t scenarios.Taint) corev1.Taint {
	return corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)}
}
