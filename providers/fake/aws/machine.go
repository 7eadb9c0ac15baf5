package aws

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/aws/internal/ec2types"
	"github.com/simrun/simrun/scenarios"
)

// hiddenMemory is the share of an instance's memory that its kubelet never sees. Graviton hides 64 MiB more.
const hiddenMemory = 0.075

// shapeOf works out the node that a class makes of an instance type, less its labels and its price. Pods get no
// addresses from the reserved interfaces.
func shapeOf(t *machineType, class *karpenter.EC2NodeClass, reservedInterfaces int) *world.Shape {
	k := class.Spec.Kubelet
	pods := t.podsByNetwork(reservedInterfaces)
	if k.MaxPods != nil {
		pods = int(*k.MaxPods)
	}
	// Only Bottlerocket reserves memory for the pods that it allows. The others go by the interfaces.
	reservedFor := pods
	if familyOf(class) != "bottlerocket" {
		reservedFor = t.podsByNetwork(0)
		pods = min(pods, cmp.Or(int(k.PodsPerCore)*t.VCPUs, pods))
	}
	mib := t.MiB
	if t.Arch == "arm64" {
		mib -= 64
	}
	memory, cpu := int64(mib-int(math.Ceil(float64(mib)*hiddenMemory)))<<20, int64(t.VCPUs)*1000
	freeMemory := memory - amount(k.KubeReserved["memory"], memory, int64(11*reservedFor+255)<<20) -
		amount(k.SystemReserved["memory"], memory, 0) - amount(k.EvictionHard["memory.available"], memory, 100<<20)
	freeCPU := cpu - milli(k.KubeReserved["cpu"], reservedCPU(cpu)) - milli(k.SystemReserved["cpu"], 0)

	s := &world.Shape{
		Resources: t.devices(), Capacity: manifest.ResourceList(scenarios.MilliCPU(cpu), scenarios.Bytes(memory), nil),
	}
	s.Resources["pods"], s.Resources[string(corev1.ResourceEphemeralStorage)] = pods, freeDisk(t, class)
	s.InstanceType, s.CPU, s.Memory = t.Name, scenarios.MilliCPU(max(freeCPU, 1)), scenarios.Bytes(max(freeMemory, 1))
	return s
}

func (t *machineType) podsByNetwork(reservedInterfaces int) int {
	if t.Interfaces <= reservedInterfaces {
		return 0
	}
	return (t.Interfaces-reservedInterfaces)*(t.Addresses-1) + 2
}

var gpuResources = map[string]string{"amd": "amd.com/gpu", "habana": "habana.ai/gaudi", "nvidia": "nvidia.com/gpu"}

// devices returns what the type offers once the plugin of each device has run.
func (t *machineType) devices() map[string]int {
	all := map[string]int{
		gpuResources[t.GPU.Maker]: t.GPU.Count, "aws.amazon.com/neuroncore": t.NeuronCores,
		"vpc.amazonaws.com/efa": t.EFAs, "vpc.amazonaws.com/pod-eni": t.BranchInterfaces,
	}
	if t.NeuronCores > 0 {
		all["aws.amazon.com/neuron"] = t.Accelerator.Count
	}
	maps.DeleteFunc(all, func(_ string, n int) bool { return n == 0 })
	return all
}

// reservedCPU is 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
func reservedCPU(cpu int64) int64 {
	return 60 + min(cpu-1000, 1000)/100 + max(min(cpu-2000, 2000), 0)/200 + max(cpu-4000, 0)/400
}

// diskSize is that of the volume which holds the pods' files.
func diskSize(t *machineType, class *karpenter.EC2NodeClass) int64 {
	if class.Spec.InstanceStorePolicy == "RAID0" && t.NVMeGB > 0 {
		return int64(t.NVMeGB) * 1e9
	}
	disks, family := class.Spec.Disks, familyOf(class)
	i := slices.IndexFunc(disks, func(d karpenter.Disk) bool { return d.RootVolume && d.EBS.VolumeSize != "" })
	switch {
	case i >= 0:
	case family == "custom":
		i = len(disks) - 1
	case family == "bottlerocket":
		i = slices.IndexFunc(disks, func(d karpenter.Disk) bool { return d.DeviceName == "/dev/xvdb" })
	default:
		i = slices.IndexFunc(disks, func(d karpenter.Disk) bool { return d.DeviceName == "/dev/xvda" })
	}
	if i < 0 {
		return 20 << 30
	}
	return amount(disks[i].EBS.VolumeSize, 0, 20<<30)
}

func freeDisk(t *machineType, class *karpenter.EC2NodeClass) int {
	size := diskSize(t, class)
	const name = string(corev1.ResourceEphemeralStorage)
	k := class.Spec.Kubelet
	return int(max(size-amount(k.KubeReserved[name], size, 1<<30)-amount(k.SystemReserved[name], size, 0)-
		amount(k.EvictionHard["nodefs.available"], size, size/10), 0))
}

// amount reads a quantity, or a percentage of all.
func amount(text string, all, unset int64) int64 {
	if text == "" {
		return unset
	}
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

var typeName = regexp.MustCompile(`^([a-z]+)(?:-\d+tb)?(\d+).*\.`)

// labels returns those that follow from the type alone.
func (t *machineType) labels() map[string]string {
	labels := make(map[string]string, 28)
	labels[wellknown.InstanceTypeLabel], labels[corev1.LabelArchStable] = t.Name, t.Arch
	labels[corev1.LabelOSStable], labels[corev1.LabelTopologyRegion] = "linux", Region
	text := func(key, value string) { labels[karpenter.AWSGroup+"/instance-"+key] = value }
	number := func(key string, n int) {
		if n > 0 {
			text(key, strconv.Itoa(n))
		}
	}
	family, size, dotted := strings.Cut(t.Name, ".")
	if dotted && !strings.Contains(size, ".") {
		text("family", family)
		text("size", size)
	}
	if parts := typeName.FindStringSubmatch(t.Name); parts != nil {
		text("category", parts[1])
		text("generation", parts[2])
	}
	text("capability-flex", strconv.FormatBool(strings.Contains(family, "-flex")))
	text("cpu-manufacturer", t.Maker)
	text("encryption-in-transit-supported", strconv.FormatBool(t.EncryptsInTransit))
	text("hypervisor", t.Hypervisor)
	number("cpu", t.VCPUs)
	number("cpu-sustained-clock-speed-mhz", t.MHz)
	number("ebs-bandwidth", t.EBSMbps)
	number("local-nvme", t.NVMeGB)
	number("memory", t.MiB)
	number("network-bandwidth", t.NetworkMbps)
	device := func(kind string, d ec2types.Device) {
		text(kind+"-name", d.Name)
		text(kind+"-manufacturer", d.Maker)
		text(kind+"-count", strconv.Itoa(d.Count))
	}
	if t.GPU.Name != "" {
		device("gpu", t.GPU)
		number("gpu-memory", t.GPUMiB)
	}
	if t.Accelerator.Name != "" {
		device("accelerator", t.Accelerator)
	}
	return labels
}

func capacityTypeOf(spot bool) string {
	if spot {
		return karpenter.Spot
	}
	return karpenter.OnDemand
}
