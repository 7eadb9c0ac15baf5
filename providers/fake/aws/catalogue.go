package aws

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// machineType is one of EC2's instance types.
type machineType struct {
	scenarios.InstanceType
	maker string
	// interfaces and addresses, of each interface, limit its pods.
	interfaces, addresses int
	gpuName               string
	gpuMiB                int
}

func (t *machineType) vCPUs() int { return int((t.CPU + 999) / 1000) }
func (t *machineType) mib() int   { return int(t.Memory >> 20) }

// price is 0 for a capacity type that it does not come in.
func (t *machineType) price(spot bool) float64 {
	if spot {
		return t.SpotPrice
	}
	return t.Price
}

// families gives the on-demand price in us-east-1 of each one's size large, which has 2 vCPUs. A larger
// size costs the same for each vCPU. The spot share is a typical one, and no quote.
var families = []struct {
	name, arch, maker string
	gibPerCPU         int
	price, spotShare  float64
}{
	{"c5", "amd64", "Intel", 2, 0.085, 0.42},
	{"c6a", "amd64", "AMD", 2, 0.0765, 0.44},
	{"c6g", "arm64", "AWS", 2, 0.068, 0.45},
	{"c6i", "amd64", "Intel", 2, 0.085, 0.41},
	{"c7g", "arm64", "AWS", 2, 0.0725, 0.43},
	{"m5", "amd64", "Intel", 4, 0.096, 0.38},
	{"m6a", "amd64", "AMD", 4, 0.0864, 0.43},
	{"m6g", "arm64", "AWS", 4, 0.077, 0.41},
	{"m6i", "amd64", "Intel", 4, 0.096, 0.39},
	{"m7g", "arm64", "AWS", 4, 0.0816, 0.42},
	{"r5", "amd64", "Intel", 8, 0.126, 0.35},
	{"r6g", "arm64", "AWS", 8, 0.1008, 0.37},
	{"r6i", "amd64", "Intel", 8, 0.126, 0.36},
}

var sizes = []struct {
	name                         string
	vCPUs, interfaces, addresses int
}{{"large", 2, 3, 10}, {"xlarge", 4, 4, 15}, {"2xlarge", 8, 4, 15}, {"4xlarge", 16, 8, 30}}

var oddTypes = []struct {
	name, maker, gpuName                            string
	vCPUs, gib, interfaces, addresses, gpus, gpuMiB int
	price, spotShare                                float64
}{
	{"g4dn.xlarge", "Intel", "T4", 4, 16, 3, 10, 1, 16384, 0.526, 0.40},
	{"g4dn.12xlarge", "Intel", "T4", 48, 192, 8, 30, 4, 16384, 3.912, 0.40},
	{"g5.xlarge", "AMD", "A10G", 4, 16, 4, 15, 1, 22888, 1.006, 0.45},
	{"g5.2xlarge", "AMD", "A10G", 8, 32, 4, 15, 1, 22888, 1.212, 0.45},
	{"t3.medium", "Intel", "", 2, 4, 3, 6, 0, 0, 0.0416, 0.40},
	{"t3.large", "Intel", "", 2, 8, 3, 12, 0, 0, 0.0832, 0.38},
}

// catalogue returns the built-in types and the scenario's, by name.
func catalogue(sc *scenarios.Scenario) (types []*machineType) {
	round := func(price float64) float64 { return math.Round(price*1e4) / 1e4 }
	add := func(t *machineType, name string, vCPUs, gib int, price, spotShare float64) {
		t.Name, t.CPU, t.Memory = name, scenarios.MilliCPU(vCPUs)*1000, scenarios.Bytes(gib)<<30
		t.Price, t.SpotPrice = round(price), round(price*spotShare)
		types = append(types, t)
	}
	for _, f := range families {
		for _, s := range sizes {
			t := &machineType{maker: f.maker, interfaces: s.interfaces, addresses: s.addresses}
			t.Arch = f.arch
			add(t, f.name+"."+s.name, s.vCPUs, s.vCPUs*f.gibPerCPU, f.price*float64(s.vCPUs/2), f.spotShare)
		}
	}
	for _, o := range oddTypes {
		t := &machineType{maker: o.maker, interfaces: o.interfaces, addresses: o.addresses}
		t.Arch, t.GPUs, t.gpuName, t.gpuMiB = "amd64", o.gpus, o.gpuName, o.gpuMiB
		add(t, o.name, o.vCPUs, o.gib, o.price, o.spotShare)
	}
	for _, given := range sc.InstanceTypes {
		types = slices.DeleteFunc(types, func(t *machineType) bool { return t.Name == given.Name })
		types = append(types, describeGiven(given))
	}
	slices.SortFunc(types, func(a, b *machineType) int { return strings.Compare(a.Name, b.Name) })
	return types
}

// describeGiven gives a scenario's own type the network of a real one of its size.
func describeGiven(given scenarios.InstanceType) *machineType {
	t := &machineType{InstanceType: given, maker: "Intel", gpuName: "T4", gpuMiB: 16384}
	if t.Arch == "arm64" {
		t.maker = "AWS"
	}
	for i, s := range sizes {
		if i == 0 || t.vCPUs() >= s.vCPUs {
			t.interfaces, t.addresses = s.interfaces, s.addresses
		}
	}
	return t
}

func typeNames(types []*machineType) (names []string) {
	for _, t := range types {
		names = append(names, t.Name)
	}
	return names
}

func findType(types []*machineType, name string) *machineType {
	if i := slices.IndexFunc(types, func(t *machineType) bool { return t.Name == name }); i >= 0 {
		return types[i]
	}
	return nil
}

func priceText(price float64) string { return strconv.FormatFloat(price, 'f', 6, 64) }
