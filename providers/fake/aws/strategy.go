package aws

import (
	"cmp"
	"math"
)

// scarcity ranks a spot pool, which is a type in a zone: 0 has the most spare capacity. EC2 does not publish
// that, so the seed decides.
func (c *backend) scarcity(o *fleetOverride) uint64 {
	return c.world.Hash("aws/zone/"+o.zone+"/"+o.InstanceType, 0)
}

// shallow is 1 for the third of the spot pools that have the least spare capacity, and else 0.
func (c *backend) shallow(o *fleetOverride) uint64 { return c.scarcity(o) / (math.MaxUint64 / 3 * 2) }

// preference orders a fleet's overrides by its allocation strategy.
func (c *backend) preference(f *fleet) func(x, y *fleetOverride) int {
	// Each spot type has its own best zone. On demand, each fleet does.
	zone := c.scarcity
	if !f.spot {
		zone = func(o *fleetOverride) uint64 { return c.world.Hash("aws/zone/"+o.zone, c.serial) }
	}
	return func(x, y *fleetOverride) int {
		first := 0
		switch f.strategy {
		case "prioritized":
			first = cmp.Compare(x.Priority, y.Priority)
		case "capacity-optimized":
			first = cmp.Compare(c.scarcity(x), c.scarcity(y))
		case "capacity-optimized-prioritized":
			first = cmp.Or(cmp.Compare(c.shallow(x), c.shallow(y)), cmp.Compare(x.Priority, y.Priority))
		case "price-capacity-optimized":
			first = cmp.Compare(c.shallow(x), c.shallow(y))
		}
		return cmp.Or(first, cmp.Compare(x.price, y.price), cmp.Compare(x.InstanceType, y.InstanceType),
			cmp.Compare(zone(x), zone(y)))
	}
}
