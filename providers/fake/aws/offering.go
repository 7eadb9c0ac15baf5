package aws

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/providers/fake/aws/internal/ec2types"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

type typeDescription struct {
	Name           string   `xml:"instanceType"`
	UsageClasses   []string `xml:"supportedUsageClasses>item"`
	Virtualization string   `xml:"supportedVirtualizationTypes>item"`
	Hypervisor     string   `xml:"hypervisor,omitempty"`
	BareMetal      bool     `xml:"bareMetal"`
	Architecture   string   `xml:"processorInfo>supportedArchitectures>item"`
	Maker          string   `xml:"processorInfo>manufacturer"`
	GHz            float64  `xml:"processorInfo>sustainedClockSpeedInGhz"`
	VCPUs          int      `xml:"vCpuInfo>defaultVCpus"`
	MiB            int      `xml:"memoryInfo>sizeInMiB"`
	Network        network  `xml:"networkInfo"`

	EBS         *ebsInfo    `xml:"ebsInfo"`
	Disks       *localDisks `xml:"instanceStorageInfo"`
	GPU         *devices    `xml:"gpuInfo"`
	Neuron      *devices    `xml:"neuronInfo"`
	Accelerator *devices    `xml:"inferenceAcceleratorInfo"`
}

type network struct {
	Interfaces     int      `xml:"maximumNetworkInterfaces"`
	Cards          int      `xml:"maximumNetworkCards"`
	DefaultCard    int      `xml:"defaultNetworkCardIndex"`
	Addresses      int      `xml:"ipv4AddressesPerInterface"`
	Encrypts       bool     `xml:"encryptionInTransitSupported"`
	Card           int      `xml:"networkCards>item>networkCardIndex"`
	CardInterfaces int      `xml:"networkCards>item>maximumNetworkInterfaces"`
	EFA            *efaInfo `xml:"efaInfo"`
}

type efaInfo struct {
	Interfaces int `xml:"maximumEfaInterfaces"`
}

type ebsInfo struct {
	Support string `xml:"ebsOptimizedSupport"`
	Mbps    int    `xml:"ebsOptimizedInfo>maximumBandwidthInMbps"`
}

type localDisks struct {
	GB   int    `xml:"totalSizeInGB"`
	NVMe string `xml:"nvmeSupport"`
}

// devices has one list, of one item, under the name that EC2 has for that kind.
type devices struct {
	GPUs         *deviceList `xml:"gpus"`
	Neurons      *deviceList `xml:"neuronDevices"`
	Accelerators *deviceList `xml:"accelerators"`
}

type deviceList struct {
	Item   *device `xml:"item"`
	Member *device `xml:"member"`
}

type device struct {
	Name   string        `xml:"name"`
	Maker  string        `xml:"manufacturer,omitempty"`
	Count  int           `xml:"count"`
	Memory *deviceMemory `xml:"memoryInfo"`
	Cores  *deviceCores  `xml:"coreInfo"`
}

type deviceMemory struct {
	MiB int `xml:"sizeInMiB"`
}

type deviceCores struct {
	Count int `xml:"count"`
}

// makers has EC2's spelling of the names that labels have in lower case.
var makers = map[string]string{
	"amd": "AMD", "aws": "AWS", "habana": "Habana", "intel": "Intel", "nvidia": "NVIDIA", "qualcomm": "Qualcomm",
}

func (t *machineType) describe() typeDescription {
	d := typeDescription{
		Name: t.Name, UsageClasses: []string{karpenter.OnDemand}, Virtualization: "hvm", Hypervisor: t.Hypervisor,
		BareMetal: t.metal(), Architecture: ec2Architectures[t.Arch], Maker: makers[t.Maker], GHz: float64(t.MHz) / 1000,
		VCPUs: t.VCPUs, MiB: t.MiB, Network: network{
			Interfaces: t.Interfaces, Cards: 1, Addresses: t.Addresses, CardInterfaces: t.Interfaces,
			Encrypts: t.EncryptsInTransit,
		},
	}
	if t.spotPrice > 0 {
		d.UsageClasses = append(d.UsageClasses, karpenter.Spot)
	}
	if t.EFAs > 0 {
		d.Network.EFA = &efaInfo{t.EFAs}
	}
	if t.EBSMbps > 0 {
		d.EBS = &ebsInfo{"default", t.EBSMbps}
	}
	if t.NVMeGB > 0 {
		d.Disks = &localDisks{t.NVMeGB, "required"}
	}
	if g := t.GPU; g.Name != "" {
		d.GPU = &devices{GPUs: &deviceList{Item: &device{g.Name, makers[g.Maker], g.Count, &deviceMemory{t.GPUMiB}, nil}}}
	}
	if a := t.Accelerator; t.NeuronCores > 0 {
		cores := &deviceCores{t.NeuronCores / a.Count}
		d.Neuron = &devices{Neurons: &deviceList{Item: &device{a.Name, "", a.Count, nil, cores}}}
	} else if a.Name != "" {
		d.Accelerator = &devices{Accelerators: &deviceList{Member: &device{a.Name, makers[a.Maker], a.Count, nil, nil}}}
	}
	return d
}

// describeInstanceTypes ignores the filters: every type is hvm, and x86_64 or arm64.
func (c *backend) describeInstanceTypes(q query, call *gateway.Call) {
	names := q.list("InstanceType")
	call.Identity = fmt.Sprint(names, q.Get("NextToken"))
	call.Apply = func() gateway.Response {
		types := slices.DeleteFunc(slices.Clone(c.offered()), func(t *machineType) bool {
			return len(names) > 0 && !slices.Contains(names, t.Name)
		})
		from, to, next, refusal := c.page(q, len(types), 100, 100)
		if refusal != nil {
			return *refusal
		}
		var page []typeDescription
		for _, t := range types[from:to] {
			page = append(page, t.describe())
		}
		return reply(q, &struct {
			Types     []typeDescription `xml:"instanceTypeSet>item"`
			NextToken string            `xml:"nextToken,omitempty"`
		}{page, next})
	}
}

func (c *backend) describeInstanceTypeOfferings(q query, call *gateway.Call) {
	type offering struct {
		Name         string `xml:"instanceType"`
		LocationType string `xml:"locationType"`
		Location     string `xml:"location"`
	}
	call.Identity = q.Get("NextToken")
	call.Apply = func() gateway.Response {
		var all []offering
		for _, t := range c.offered() {
			for _, zone := range c.zones {
				all = append(all, offering{t.Name, "availability-zone", naming.Zone(zone)})
			}
		}
		from, to, next, refusal := c.page(q, len(all), 1000, 1000)
		if refusal != nil {
			return *refusal
		}
		return reply(q, &struct {
			Offerings []offering `xml:"instanceTypeOfferingSet>item"`
			NextToken string     `xml:"nextToken,omitempty"`
		}{all[from:to], next})
	}
}

func (c *backend) describeSpotPriceHistory(q query, call *gateway.Call) {
	type quote struct {
		Name    string `xml:"instanceType"`
		Product string `xml:"productDescription"`
		Price   string `xml:"spotPrice"`
		Time    string `xml:"timestamp"`
		Zone    string `xml:"availabilityZone"`
	}
	call.Apply = func() gateway.Response {
		var result struct {
			Quotes []quote `xml:"spotPriceHistorySet>item"`
		}
		for _, t := range c.offered() {
			for _, zone := range c.zones {
				if t.spotPrice > 0 {
					result.Quotes = append(result.Quotes,
						quote{t.Name, "Linux/UNIX", priceText(t.spotPrice), timestamp(c.world, 0), naming.Zone(zone)})
				}
			}
		}
		return reply(q, &result)
	}
}

// product is one entry of the Price List API.
type product struct {
	Product struct {
		Attributes struct {
			InstanceType string `json:"instanceType"`
		} `json:"attributes"`
	} `json:"product"`
	Terms struct {
		OnDemand map[string]term
	} `json:"terms"`
}

type term struct {
	Dimensions map[string]dimension `json:"priceDimensions"`
}

type dimension struct {
	PricePerUnit map[string]string `json:"pricePerUnit"`
}

func priceListEntry(instanceType string, price float64) string {
	var p product
	p.Product.Attributes.InstanceType = instanceType
	hourly := dimension{map[string]string{"USD": priceText(price)}}
	p.Terms.OnDemand = map[string]term{"offer": {map[string]dimension{"hourly": hourly}}}
	entry, _ := json.Marshal(p) // It holds only text.
	return string(entry)
}

func (c *backend) getProducts(q query, call *gateway.Call) {
	call.Summary = "shared"
	if slices.Contains(q.json.Filters, productFilter{"tenancy", "Dedicated"}) {
		call.Summary = "dedicated"
	}
	call.Apply = func() gateway.Response {
		// Karpenter takes no price unless both of its two queries find one.
		var entries []string
		metal := call.Summary == "dedicated"
		for _, t := range c.offered() {
			if t.metal() == metal {
				entries = append(entries, priceListEntry(t.Name, t.Price))
			}
		}
		if len(entries) == 0 {
			t, _ := ec2types.Find(map[bool]string{false: "m5.large", true: "m5.metal"}[metal])
			entries = []string{priceListEntry(t.Name, t.Price)}
		}
		return rest.JSON(http.StatusOK, struct{ PriceList []string }{entries})
	}
}
