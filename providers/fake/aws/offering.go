package aws

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

type typeDescription struct {
	Name           string   `xml:"instanceType"`
	UsageClasses   []string `xml:"supportedUsageClasses>item"`
	Virtualization []string `xml:"supportedVirtualizationTypes>item"`
	Hypervisor     string   `xml:"hypervisor"`
	BareMetal      bool     `xml:"bareMetal"`
	Architectures  []string `xml:"processorInfo>supportedArchitectures>item"`
	Maker          string   `xml:"processorInfo>manufacturer"`
	VCPUs          int      `xml:"vCpuInfo>defaultVCpus"`
	MiB            int      `xml:"memoryInfo>sizeInMiB"`
	Network        network  `xml:"networkInfo"`
	GPU            *gpu     `xml:"gpuInfo>gpus>item"`
}

type network struct {
	Interfaces     int `xml:"maximumNetworkInterfaces"`
	Cards          int `xml:"maximumNetworkCards"`
	DefaultCard    int `xml:"defaultNetworkCardIndex"`
	Addresses      int `xml:"ipv4AddressesPerInterface"`
	Card           int `xml:"networkCards>item>networkCardIndex"`
	CardInterfaces int `xml:"networkCards>item>maximumNetworkInterfaces"`
}

type gpu struct {
	Name  string `xml:"name"`
	Maker string `xml:"manufacturer"`
	Count int    `xml:"count"`
	MiB   int    `xml:"memoryInfo>sizeInMiB"`
}

// describeInstanceTypes ignores the filters: every type is hvm, and x86_64 or arm64.
func (c *backend) describeInstanceTypes(q query, call *gateway.Call) {
	names := q.list("InstanceType")
	call.Apply = func() gateway.Response {
		var result struct {
			Types []typeDescription `xml:"instanceTypeSet>item"`
		}
		for _, t := range c.types {
			d := typeDescription{
				Name: t.Name, UsageClasses: []string{"on-demand"}, Virtualization: []string{"hvm"}, Hypervisor: "nitro",
				Architectures: []string{ec2Architectures[t.Arch]}, Maker: t.maker, VCPUs: t.vCPUs(), MiB: t.mib(),
				Network: network{Interfaces: t.interfaces, Cards: 1, Addresses: t.addresses, CardInterfaces: t.interfaces},
			}
			if t.SpotPrice > 0 {
				d.UsageClasses = append(d.UsageClasses, "spot")
			}
			if t.GPUs > 0 {
				d.GPU = &gpu{t.gpuName, "NVIDIA", t.GPUs, t.gpuMiB}
			}
			if len(names) == 0 || slices.Contains(names, t.Name) {
				result.Types = append(result.Types, d)
			}
		}
		return reply(q, &result)
	}
}

func (c *backend) describeInstanceTypeOfferings(q query, call *gateway.Call) {
	type offering struct {
		Name         string `xml:"instanceType"`
		LocationType string `xml:"locationType"`
		Location     string `xml:"location"`
	}
	call.Apply = func() gateway.Response {
		var result struct {
			Offerings []offering `xml:"instanceTypeOfferingSet>item"`
		}
		for _, t := range c.types {
			for _, zone := range c.zones {
				result.Offerings = append(result.Offerings, offering{t.Name, "availability-zone", naming.Zone(zone)})
			}
		}
		return reply(q, &result)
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
		for _, t := range c.types {
			for _, zone := range c.zones {
				if t.SpotPrice > 0 {
					result.Quotes = append(result.Quotes,
						quote{t.Name, "Linux/UNIX", priceText(t.SpotPrice), timestamp(c.world, 0), naming.Zone(zone)})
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
		// Bare metal has a price, and is not on offer.
		entries := []string{priceListEntry("m5.metal", 4.608)}
		if call.Summary == "shared" {
			entries = nil
			for _, t := range c.types {
				entries = append(entries, priceListEntry(t.Name, t.Price))
			}
		}
		return rest.JSON(http.StatusOK, struct{ PriceList []string }{entries})
	}
}
