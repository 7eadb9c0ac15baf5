package aws

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/providers/fake/aws/internal/ec2types"
	"github.com/simrun/simrun/scenarios"
)

// machineType is one of EC2's instance types, at the prices of one run.
type machineType struct {
	ec2types.Type
	spotPrice float64
	// own is set if the scenario describes it.
	own bool
}

// price is 0 for a capacity type that it does not come in.
func (t *machineType) price(spot bool) float64 {
	if spot {
		return t.spotPrice
	}
	return t.Price
}

func (t *machineType) metal() bool { return strings.Contains(t.Name, "metal") }

// spotShares estimates the spot price of some families, as a share of the price on demand. Any other's is 40%.
var spotShares = map[string]float64{
	"c5": 0.42, "c6a": 0.44, "c6g": 0.45, "c6i": 0.41, "c7g": 0.43, "g5": 0.45, "m5": 0.38, "m6a": 0.43, "m6g": 0.41,
	"m6i": 0.39, "m7g": 0.42, "r5": 0.35, "r6g": 0.37, "r6i": 0.36,
}

func builtIn(t ec2types.Type) machineType {
	family, _, _ := strings.Cut(t.Name, ".")
	return machineType{Type: t, spotPrice: math.Round(t.Price*cmp.Or(spotShares[family], 0.4)*1e4) / 1e4}
}

// catalogue returns the built-in types and the scenario's, by name.
func catalogue(sc *scenarios.Scenario) (types []*machineType) {
	for _, t := range ec2types.All() {
		if !slices.ContainsFunc(sc.InstanceTypes, func(given scenarios.InstanceType) bool { return given.Name == t.Name }) {
			types = append(types, new(builtIn(t)))
		}
	}
	for _, given := range sc.InstanceTypes {
		types = append(types, describeGiven(given))
	}
	slices.SortFunc(types, func(a, b *machineType) int { return strings.Compare(a.Name, b.Name) })
	return types
}

// describeGiven takes what a scenario's own type leaves unsaid from the real one of its name, or else of its size.
func describeGiven(given scenarios.InstanceType) *machineType {
	vCPUs := int((given.CPU + 999) / 1000)
	t, known := ec2types.Find(given.Name)
	if !known {
		family, size := map[string]string{"amd64": "m5.", "arm64": "m6g."}[given.Arch], "large"
		for i, larger := range []string{"xlarge", "2xlarge", "4xlarge"} {
			if vCPUs >= 4<<i {
				size = larger
			}
		}
		t, _ = ec2types.Find(cmp.Or(family, "m5.") + size)
		// Karpenter knows these two only by a type's name.
		t.NetworkMbps, t.BranchInterfaces = 0, 0
	}
	t.Name, t.Arch, t.VCPUs, t.MiB, t.Price = given.Name, given.Arch, vCPUs, int(given.Memory>>20), given.Price
	if given.GPUs == 0 {
		t.GPU = ec2types.Device{}
	} else {
		t.GPU = ec2types.Device{Name: cmp.Or(t.GPU.Name, "t4"), Maker: "nvidia", Count: given.GPUs}
		t.GPUMiB = cmp.Or(t.GPUMiB, 16384)
	}
	return &machineType{Type: t, spotPrice: given.SpotPrice, own: true}
}

// lookUpType describes a built-in type for a plain group.
func lookUpType(name string) (scenarios.InstanceType, bool) {
	spec, found := ec2types.Find(name)
	t := builtIn(spec)
	return scenarios.InstanceType{
		Name: name, CPU: scenarios.MilliCPU(t.VCPUs) * 1000, Memory: scenarios.Bytes(t.MiB) << 20, Arch: t.Arch,
		GPUs: t.GPU.Count, Price: t.Price, SpotPrice: t.spotPrice,
	}, found
}

func builtInNames() (names []string) {
	for _, t := range ec2types.All() {
		names = append(names, t.Name)
	}
	return names
}

func findType(types []*machineType, name string) *machineType {
	if i, found := slices.BinarySearchFunc(types, name, func(t *machineType, name string) int {
		return strings.Compare(t.Name, name)
	}); found {
		return types[i]
	}
	return nil
}

func priceText(price float64) string { return strconv.FormatFloat(price, 'f', 6, 64) }
