package aws

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/karpenter"
)

// The account has whatever subnets and security groups a class asks for, so that a pasted one works.

type subnet struct {
	ID     string `xml:"subnetId"`
	Zone   string `xml:"availabilityZone"`
	ZoneID string `xml:"availabilityZoneId"`
	Free   int    `xml:"availableIpAddressCount"`
	VPC    string `xml:"vpcId"`
	zone   string
}

func (c *backend) subnet(id, zone string) subnet {
	return subnet{id, naming.Zone(zone), zoneID(zone), c.world.FreeAddresses(zone), "vpc-0simrun", zone}
}

// zoneID numbers the zones by their last letter.
func zoneID(zone string) string { return fmt.Sprintf("use1-az%d", (zone[len(zone)-1]+26-'a'%26)%26+1) }

// namesZone matches a tag's value that ends with the name of a real zone, such as private-eu-west-1a.
var namesZone = regexp.MustCompile(`[a-z]{2}-[a-z]+-\d([a-z])$`)

// subnetsTagged returns one in each zone, or only in the zone that a value names.
func (c *backend) subnetsTagged(values []string) (subnets []subnet) {
	for _, zone := range c.zones {
		elsewhere := func(value string) bool {
			named := namesZone.FindStringSubmatch(value)
			return named != nil && !strings.HasSuffix(zone, named[1])
		}
		if !slices.ContainsFunc(values, elsewhere) {
			subnets = append(subnets, c.subnet(fmt.Sprintf("subnet-0%016x", c.world.Hash("aws/subnet/"+zone, 0)), zone))
		}
	}
	return subnets
}

// subnetsByID deals out to the zones, in turn, the ids that each class names.
func (c *backend) subnetsByID(ids []string) (subnets []subnet) {
	for _, id := range slices.Sorted(slices.Values(ids)) {
		for _, class := range c.world.Manifests.NodeClasses {
			if i := slices.Index(idsIn(class.Spec.Subnets), id); i >= 0 {
				subnets = append(subnets, c.subnet(id, c.zones[i%len(c.zones)]))
				break
			}
		}
	}
	return subnets
}

func idsIn(terms []karpenter.Term) (ids []string) {
	for _, term := range terms {
		if term.ID != "" {
			ids = append(ids, term.ID)
		}
	}
	return ids
}

func (c *backend) subnetsOf(class *karpenter.EC2NodeClass) []subnet {
	subnets := c.subnetsByID(idsIn(class.Spec.Subnets))
	for _, term := range class.Spec.Subnets {
		if term.ID == "" {
			subnets = append(subnets, c.subnetsTagged(slices.Collect(maps.Values(term.Tags)))...)
		}
	}
	return subnets
}

func (c *backend) zonesOf(class *karpenter.EC2NodeClass) []string {
	subnets := c.subnetsOf(class)
	return slices.DeleteFunc(slices.Clone(c.zones), func(zone string) bool {
		return !slices.ContainsFunc(subnets, func(s subnet) bool { return s.zone == zone })
	})
}

func (c *backend) describeSubnets(q query, call *gateway.Call) {
	filters := q.filters()
	call.Identity = filters.String()
	call.Apply = func() gateway.Response {
		var values []string
		for _, f := range filters {
			values = append(values, f.values...)
		}
		subnets := c.subnetsTagged(values)
		if ids := append(filters.values("subnet-id"), q.list("SubnetId")...); len(ids) > 0 {
			subnets = c.subnetsByID(ids)
		}
		return reply(q, &struct {
			Subnets []subnet `xml:"subnetSet>item"`
		}{subnets})
	}
}

type securityGroup struct {
	ID   string `xml:"groupId"`
	Name string `xml:"groupName"`
}

// nodeSecurityGroup is the one that every name and tag selects.
const nodeSecurityGroup = "sg-00000000000000001"

func securityGroupsOf(class *karpenter.EC2NodeClass) []string {
	ids := idsIn(class.Spec.SecurityGroups)
	if len(ids) < len(class.Spec.SecurityGroups) {
		ids = append(ids, nodeSecurityGroup)
	}
	return ids
}

func securityGroups(ids []string) (groups []securityGroup) {
	for _, id := range slices.Sorted(slices.Values(ids)) {
		groups = append(groups, securityGroup{id, "nodes"})
	}
	return groups
}

func (c *backend) describeSecurityGroups(q query, call *gateway.Call) {
	call.Identity = q.filters().String()
	ids := append(q.filters().values("group-id"), q.list("GroupId")...)
	if len(ids) == 0 {
		ids = []string{nodeSecurityGroup}
	}
	call.Apply = func() gateway.Response {
		return reply(q, &struct {
			Groups []securityGroup `xml:"securityGroupInfo>item"`
		}{securityGroups(ids)})
	}
}
