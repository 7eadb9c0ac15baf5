package aws_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
)

func accountOf(t *testing.T, text string) *account {
	return newAccount(t, func(sc *scenarios.Scenario) { *sc = *fixture.Scenario(t, "cloud: aws\nduration: 1d\n"+text) })
}

func TestEveryTypeNamesItsMakers(t *testing.T) {
	// Karpenter panics on a device that has none.
	for name, info := range newAccount(t, nil).listedTypes() {
		require.NotEmpty(t, *info.ProcessorInfo.Manufacturer, name)
		if info.GpuInfo != nil {
			require.NotNil(t, info.GpuInfo.Gpus[0].Manufacturer, name)
		}
		if info.InferenceAcceleratorInfo != nil {
			require.NotNil(t, info.InferenceAcceleratorInfo.Accelerators[0].Manufacturer, name)
		}
	}
}

// The figures without settings are those of Karpenter's reference of instance types.
func TestWhatANodeOffers(t *testing.T) {
	const disk = "ephemeral-storage"
	for _, c := range []struct {
		instanceType, class, env string
		mib                      scenarios.Bytes
		resources                map[string]int
	}{
		{"t3.small", "", "", 1418, map[string]int{"pods": 11, disk: 17 << 30}},
		{"t4g.medium", "", "", 3187, map[string]int{"pods": 17}},
		{"g5.xlarge", "", "", 14162, map[string]int{"pods": 58, "nvidia.com/gpu": 1, "vpc.amazonaws.com/pod-eni": 4}},
		{"inf2.xlarge", "", "", 14162, map[string]int{"aws.amazon.com/neuron": 1, "aws.amazon.com/neuroncore": 2}},
		{"m5.large", "kubelet: {maxPods: 110}", "", 6903, map[string]int{"pods": 110}},
		{"m5.large", "kubelet: {maxPods: 110}, amiSelectorTerms: [alias: bottlerocket@latest]", "", 6012, nil},
		{"m5.large", "", "RESERVED_ENIS: '1'", 6903, map[string]int{"pods": 20}},
		{"m5d.large", "instanceStorePolicy: RAID0", "", 6903, map[string]int{disk: 75e9*0.9 - 1<<30}},
	} {
		a := accountOf(t, fmt.Sprintf(`
groups: [{name: workers, size: 1, instanceType: %s}]
objects: [{kind: NodePool, metadata: {name: workers}}, {kind: EC2NodeClass, metadata: {name: default}, spec: {%s}}]
autoscaler: {env: {%s}}`, c.instanceType, c.class, c.env))
		shape := a.workers.Servers[0].Shaped()
		assert.Equal(t, c.mib, shape.Memory>>20, c)
		for name, amount := range c.resources {
			assert.Equal(t, amount, shape.Resources[name], c)
		}
	}
}

func TestTheShortListHasTheCheapestNodeForAnyNumberOfPods(t *testing.T) {
	const cluster = `
objects:
  - kind: NodePool
    metadata: {name: workers}
    spec: {template: {spec: {requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}}}
workloads:
  - {name: web, replicas: 2, cpu: 900m, memory: 1Gi}
  - {name: cache, replicas: 9, cpu: 100m, memory: 20Gi, nodeSelector: {karpenter.k8s.aws/instance-generation: "6"}}
  - {name: train, replicas: 4, resources: {nvidia.com/gpu: 1}}
timeline: [{at: 1m, scaleWorkload: {name: web, replicas: 40}}]
`
	short, whole := accountOf(t, cluster), accountOf(t, cluster+"model: {aws.listsEveryType: true}")
	assert.Less(t, len(short.listedTypes()), len(whole.listedTypes())/5)
	cheapest := func(a *account, workload string, pods int) map[bool]float64 {
		prices, wl := map[bool]float64{}, a.World.Workload(workload)
		for _, n := range a.World.NewNodes(a.workers) {
			if s := n.Server.Shaped(); wl.Accepts(n.NodeSpec) && s.Allocatable.Holds(wl.Request) >= pods {
				prices[s.Spot] = min(cmp.Or(prices[s.Spot], s.Price), s.Price)
			}
		}
		return prices
	}
	for workload, most := range map[string]int{"web": 40, "cache": 9, "train": 4} {
		for pods := 1; pods <= most; pods++ {
			require.Len(t, cheapest(whole, workload, pods), 2)
			assert.Equal(t, cheapest(whole, workload, pods), cheapest(short, workload, pods), "%d of %s", pods, workload)
		}
	}
}

func TestTheShortListMeetsMinValues(t *testing.T) {
	families := map[string]bool{}
	for name := range accountOf(t, `
objects:
  - kind: NodePool
    metadata: {name: workers}
    spec: {template: {spec: {requirements: [{key: karpenter.k8s.aws/instance-family, operator: Exists, minValues: 20}]}}}
workloads: [{name: web, replicas: 1}]`).listedTypes() {
		family, _, _ := strings.Cut(name, ".")
		families[family] = true
	}
	assert.GreaterOrEqual(t, len(families), 20)
}

func TestTheShortListHasTheLargestTypeWithinALimit(t *testing.T) {
	var largest int64
	for _, info := range accountOf(t, `
objects: [{kind: NodePool, metadata: {name: workers}, spec: {limits: {cpu: 100}}}]
workloads: [{name: web, replicas: 1}]`).listedTypes() {
		largest = max(largest, *info.VCpuInfo.DefaultVCpus)
	}
	assert.EqualValues(t, 96, largest)
}

func TestAnOverlayChangesWhatKarpenterGoesByAndNotTheBill(t *testing.T) {
	shape := accountOf(t, `
groups: [{name: workers, size: 1, instanceType: m5.xlarge}]
autoscaler: {env: {FEATURE_GATES: NodeOverlay=true}}
objects:
  - {kind: NodePool, metadata: {name: workers}}
  - {kind: NodeOverlay, metadata: {name: all}, spec: {requirements: [], price: "9", capacity: {example.com/fuse: 2}}}
  - {kind: NodeOverlay, metadata: {name: heavy}, spec: {requirements: [], priceAdjustment: -50%, weight: 2}}
  - kind: NodeOverlay
    metadata: {name: arm}
    spec: {requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}], price: "1", weight: 3}
`).workers.Servers[0].Shaped()
	assert.InDelta(t, 0.192, shape.Price, 1e-9)
	assert.InDelta(t, 0.096, shape.ListPrice, 1e-9)
	assert.Equal(t, 2, shape.Resources["example.com/fuse"])
}

func TestATypeShapesAPlainGroupButForWhatItStates(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1m
groups:
  - {name: arm, size: 1, instanceType: m7g.4xlarge}
  - {name: own, size: 1, instanceType: m5.2xlarge, cpu: 4, price: 0}
  - {name: mixed, size: 1, spot: true, mixedInstances: [{instanceType: r5.large}]}`)
	arm, own, mixed := sc.Groups[0], sc.Groups[1], sc.Groups[2].MixedInstances[0]
	assert.Equal(
		t,
		scenarios.InstanceOverride{InstanceType: "m7g.4xlarge", Weight: 1, CPU: 16000, Memory: 64 << 30, Price: 0.6528},
		nodeshape.Shapes(arm)[0],
	)
	assert.Equal(t, "arm64", arm.Labels["kubernetes.io/arch"])
	assert.Equal(t, scenarios.InstanceOverride{InstanceType: "m5.2xlarge", Weight: 1, CPU: 4000, Memory: 32 << 30},
		nodeshape.Shapes(own)[0])
	assert.Equal(
		t,
		scenarios.InstanceOverride{InstanceType: "r5.large", Weight: 1, CPU: 2000, Memory: 16 << 30, Price: 0.0441},
		mixed,
	)
	text, err := scenariofile.Marshal(sc)
	require.NoError(t, err)
	assert.Equal(t, sc.Groups, fixture.Scenario(t, string(text)).Groups)
}

func TestAFleetFollowsItsStrategy(t *testing.T) {
	a := withPool(t)
	a.poolFleet("", "for its template", 1, "m5.large")
	subnets, err := a.ec2.DescribeSubnets(&ec2.DescribeSubnetsInput{})
	require.NoError(t, err)
	sizes := []string{"large", "xlarge", "2xlarge", "4xlarge", "8xlarge", "12xlarge", "16xlarge", "24xlarge"}
	launch := func(strategy string, subnet *ec2.Subnet) (types []string) {
		config := &ec2.FleetLaunchTemplateConfigRequest{
			LaunchTemplateSpecification: &ec2.FleetLaunchTemplateSpecificationRequest{LaunchTemplateName: new("nodes")},
		}
		for i, size := range sizes {
			config.Overrides = append(config.Overrides, &ec2.FleetLaunchTemplateOverridesRequest{
				InstanceType: new("m5." + size), SubnetId: subnet.SubnetId, Priority: new(float64(len(sizes) - i)),
			})
		}
		out, err := a.ec2.CreateFleet(&ec2.CreateFleetInput{
			Type: new("instant"), LaunchTemplateConfigs: []*ec2.FleetLaunchTemplateConfigRequest{config},
			SpotOptions: &ec2.SpotOptionsRequest{AllocationStrategy: &strategy},
			TargetCapacitySpecification: &ec2.TargetCapacitySpecificationRequest{
				TotalTargetCapacity: new(int64(2)), DefaultTargetCapacityType: new("spot"),
			},
			TagSpecifications: poolTags,
		})
		require.NoError(t, err)
		return []string{*out.Instances[0].InstanceType, *out.Instances[1].InstanceType}
	}
	dearer := 0
	for _, subnet := range subnets.Subnets {
		assert.Equal(t, []string{"m5.large", "m5.large"}, launch("lowest-price", subnet))
		assert.Equal(t, []string{"m5.large", "m5.xlarge"}, launch("diversified", subnet))
		assert.Contains(t, []string{"m5.24xlarge", "m5.16xlarge", "m5.12xlarge"},
			launch("capacity-optimized-prioritized", subnet)[0])
		if launch("capacity-optimized", subnet)[0] != "m5.large" {
			dearer++
		}
	}
	assert.Positive(t, dearer)
}
