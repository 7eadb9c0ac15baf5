package scenarios

import (
	"slices"
	"time"
)

// InstanceType is a sort of server that a NodePool can launch.
type InstanceType struct {
	Name string `yaml:"name" is:"required"`
	// CPU and Memory are the machine's, of which the kubelet keeps some back.
	CPU    MilliCPU `yaml:"cpu" is:"required,positive"`
	Memory Bytes    `yaml:"memory" is:"required,positive"`
	Arch   string   `yaml:"arch" default:"amd64" oneof:"amd64 arm64"`
	GPUs   int      `yaml:"gpus"`
	// Price is for an hour on demand. SpotPrice is 0 if there are no spot servers of it.
	Price     float64 `yaml:"price" is:"required,positive"`
	SpotPrice float64 `yaml:"spotPrice"`
}

// FirstNodes is so many like nodes that a NodePool has at time 0.
type FirstNodes struct {
	InstanceType string `yaml:"instanceType" is:"required"`
	Zone         string `yaml:"zone" default:"a"`
	Spot         bool   `yaml:"spot"`
	Count        int    `yaml:"count" default:"1" is:"positive"`
}

// SetPrice changes what an hour of an instance type costs.
type SetPrice struct {
	InstanceType string  `yaml:"instanceType" is:"required"`
	CapacityType string  `yaml:"capacityType" default:"on-demand" oneof:"spot on-demand"`
	Price        float64 `yaml:"price" is:"required,positive"`
}

// emptyPools returns a group for each NodePool that has none among those written.
func (s *Scenario) emptyPools(written []Group) (pools []Group) {
	for _, o := range s.Objects {
		name := o.Metadata.Name
		if o.Kind == "NodePool" && !slices.ContainsFunc(written, func(g Group) bool { return g.Name == name }) {
			pools = append(pools, Group{
				Name: name, Managed: true, Zones: []string{"a", "b", "c"}, BootTime: 2 * time.Minute, DeleteTime: time.Minute,
			})
		}
	}
	return pools
}
