package aws

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

const (
	gpuResource = "nvidia.com/gpu"
	// hiddenMemory is the share of an instance's memory that its kubelet never sees. Graviton hides 64 MiB more.
	hiddenMemory = 0.075
)

// shapeOf works out the node that a class makes of an instance type.
func shapeOf(t *machineType, spot bool, class *karpenter.EC2NodeClass) *world.Shape {
	k := class.Spec.Kubelet
	byNetwork := t.interfaces*(t.addresses-1) + 2
	pods := int(*cmp.Or(k.MaxPods, new(int32(byNetwork))))
	if k.PodsPerCore > 0 && familyOf(class) != "bottlerocket" {
		pods = min(pods, int(k.PodsPerCore)*t.vCPUs())
	}
	reservedFor := pods
	if family := familyOf(class); family == "al2" || family == "custom" {
		reservedFor = byNetwork
	}
	mib := t.mib()
	if t.Arch == "arm64" {
		mib -= 64
	}
	memory, cpu := int64(mib-int(math.Ceil(float64(mib)*hiddenMemory)))<<20, int64(t.vCPUs())*1000
	freeMemory := memory - amount(k.KubeReserved["memory"], memory, int64(11*reservedFor+255)<<20) -
		amount(k.SystemReserved["memory"], memory, 0) - amount(k.EvictionHard["memory.available"], memory, 100<<20)
	freeCPU := cpu - milli(k.KubeReserved["cpu"], reservedCPU(cpu)) - milli(k.SystemReserved["cpu"], 0)

	s := &world.Shape{
		Spot: spot, ListPrice: t.price(spot), Labels: machineLabels(t, spot),
		Resources: map[string]int{"pods": pods, string(corev1.ResourceEphemeralStorage): freeDisk(class)},
		Capacity:  manifest.ResourceList(scenarios.MilliCPU(cpu), scenarios.Bytes(memory), nil),
	}
	s.InstanceType, s.Price = t.Name, s.ListPrice
	s.CPU, s.Memory = scenarios.MilliCPU(max(freeCPU, 1)), scenarios.Bytes(max(freeMemory, 1))
	if t.GPUs > 0 {
		s.Resources[gpuResource] = t.GPUs
	}
	return s
}

// reservedCPU is 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
func reservedCPU(cpu int64) int64 {
	return 60 + min(cpu-1000, 1000)/100 + max(min(cpu-2000, 2000), 0)/200 + max(cpu-4000, 0)/400
}

func freeDisk(class *karpenter.EC2NodeClass) int {
	size := int64(0)
	for _, disk := range class.Spec.Disks {
		size = max(size, amount(disk.EBS.VolumeSize, 0, 0))
	}
	size = cmp.Or(size, 20<<30)
	const name = string(corev1.ResourceEphemeralStorage)
	k := class.Spec.Kubelet
	return int(max(size-amount(k.KubeReserved[name], size, 1<<30)-amount(k.SystemReserved[name], size, 0)-
		amount(k.EvictionHard["nodefs.available"], size, size/10), 0))
}

// amount reads a quantity, or a percentage of all.
func amount(text string, all, unset int64) int64 {
	if share, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err == nil && strings.HasSuffix(text, "%") {
		return int64(math.Ceil(float64(all) * math.Mod(share, 100) / 100))
	}
	if q, err := resource.ParseQuantity(text); err == nil {
		return q.Value()
	}
	return unset
}

func milli(text string, unset int64) int64 {
	if q, err := resource.ParseQuantity(text); err == nil {
		return q.MilliValue()
	}
	return unset
}

// familyOf returns the class's family of images, in lower case.
func familyOf(class *karpenter.EC2NodeClass) string {
	alias, _, _ := strings.Cut(class.Spec.Images[0].Alias, "@")
	return strings.ToLower(cmp.Or(class.Spec.AMIFamily, alias))
}

var typeName = regexp.MustCompile(`^([a-z]+)(\d+)[^.]*\.`)

func machineLabels(t *machineType, spot bool) map[string]string {
	const prefix = karpenter.AWSGroup + "/instance-"
	labels := map[string]string{
		wellknown.InstanceTypeLabel: t.Name, corev1.LabelArchStable: t.Arch, corev1.LabelOSStable: "linux",
		corev1.LabelTopologyRegion: Region, karpenter.CapacityTypeLabel: capacityTypeOf(spot),
		prefix + "cpu": strconv.Itoa(t.vCPUs()), prefix + "memory": strconv.Itoa(t.mib()),
		prefix + "cpu-manufacturer": strings.ToLower(t.maker), prefix + "hypervisor": "nitro",
	}
	if parts := typeName.FindStringSubmatch(t.Name); parts != nil {
		labels[prefix+"category"], labels[prefix+"generation"] = parts[1], parts[2]
	}
	if parts := strings.Split(t.Name, "."); len(parts) == 2 {
		labels[prefix+"family"], labels[prefix+"size"] = parts[0], parts[1]
	}
	if t.GPUs > 0 {
		labels[prefix+"gpu-name"], labels[prefix+"gpu-manufacturer"] = strings.ToLower(t.gpuName), "nvidia"
		labels[prefix+"gpu-count"], labels[prefix+"gpu-memory"] = strconv.Itoa(t.GPUs), strconv.Itoa(t.gpuMiB)
	}
	return labels
}

func capacityTypeOf(spot bool) string {
	if spot {
		return karpenter.Spot
	}
	return karpenter.OnDemand
}
