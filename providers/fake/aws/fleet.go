package aws

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// fleetOverride is one way to fill a fleet.
type fleetOverride struct {
	Template     string  `xml:"launchTemplateSpecification>launchTemplateId,omitempty"`
	TemplateName string  `xml:"launchTemplateSpecification>launchTemplateName,omitempty"`
	InstanceType string  `xml:"overrides>instanceType"`
	Subnet       string  `xml:"overrides>subnetId"`
	Zone         string  `xml:"overrides>availabilityZone"`
	Image        string  `xml:"overrides>imageId,omitempty"`
	Priority     float64 `xml:"overrides>priority,omitempty"`

	template *poolTemplate
	shape    *world.Shape
	price    float64
	// zone is the scenario's name for it.
	zone string
}

// fleetEntry is an item of a fleet's instances, or of its errors.
type fleetEntry struct {
	Override     *fleetOverride `xml:"launchTemplateAndOverrides"`
	Lifecycle    string         `xml:"lifecycle"`
	IDs          *instanceIDs   `xml:"instanceIds"`
	InstanceType string         `xml:"instanceType,omitempty"`
	Code         string         `xml:"errorCode,omitempty"`
	Message      string         `xml:"errorMessage,omitempty"`
}

type instanceIDs struct {
	Items []string `xml:"item"`
}

// fleet is a request for instances of the pool that its tags name, or else of the group whose subnets it names.
type fleet struct {
	query
	group     *world.Group
	pool      *pool
	overrides []*fleetOverride
	tags      map[string]string
	strategy  string
	spot      bool
	// batch is how many of the total must come at once.
	total, batch int
}

// fleetLimit is EC2's default quota on one fleet's target capacity.
const fleetLimit = 10000

func (c *backend) readFleet(q query) *fleet {
	const target = "TargetCapacitySpecification."
	f := &fleet{query: q, tags: q.tagsFor("instance"), spot: q.Get(target+"DefaultTargetCapacityType") == karpenter.Spot}
	options := "OnDemandOptions."
	if f.spot {
		options = "SpotOptions."
	}
	f.total, _ = strconv.Atoi(q.Get(target + "TotalTargetCapacity"))
	f.batch, _ = strconv.Atoi(q.Get(options + "MinTargetCapacity"))
	f.strategy = q.Get(options + "AllocationStrategy")
	for i := 1; ; i++ {
		config, before := "LaunchTemplateConfigs."+strconv.Itoa(i), len(f.overrides)
		for j, subnet := range q.fields(config+".Overrides", ".SubnetId") {
			field := config + ".Overrides." + strconv.Itoa(j+1)
			priority, _ := strconv.ParseFloat(q.Get(field+".Priority"), 64)
			f.overrides = append(f.overrides, &fleetOverride{
				Template:     q.Get(config + ".LaunchTemplateSpecification.LaunchTemplateId"),
				TemplateName: q.Get(config + ".LaunchTemplateSpecification.LaunchTemplateName"),
				InstanceType: q.Get(field + ".InstanceType"), Subnet: subnet, Image: q.Get(field + ".ImageId"),
				Priority: priority,
			})
		}
		if len(f.overrides) == before {
			break
		}
	}
	if p := c.pools[f.tags[karpenter.PoolLabel]]; p != nil {
		f.pool, f.group = p, p.Group
	}
	for _, a := range c.groups {
		if f.pool == nil && len(a.overrides(f)) > 0 {
			f.group = a.Group
		}
	}
	return f
}

// overrides returns one for each of the group's subnets that a fleet names. They launch the group's own type.
func (a *autoScalingGroup) overrides(f *fleet) (all []*fleetOverride) {
	for _, zone := range a.Spec.Zones {
		if n := slices.IndexFunc(f.overrides, func(o *fleetOverride) bool { return o.Subnet == a.subnet(zone) }); n >= 0 {
			o := *f.overrides[n]
			o.InstanceType, o.shape, o.Zone, o.zone = a.typeOf(0), a.Shapes[0], naming.Zone(zone), zone
			all = append(all, &o)
		}
	}
	return all
}

func (c *backend) createFleet(q query, call *gateway.Call) {
	f := c.readFleet(q)
	if f.group == nil || q.Get("Type") != "instant" {
		unknown := errors.New("the aws fake serves only an instant fleet, tagged with a NodePool or in a group's subnets")
		call.Apply = func() gateway.Response { return gateway.Response{Unknown: unknown} }
		return
	}
	call.Groups = []*world.Group{f.group}
	call.Summary = f.group.Name + " " + prose.Plural(f.total, capacityTypeOf(f.spot)+" instance")
	call.Apply = func() gateway.Response {
		token := q.Get("ClientToken")
		response, replayed := c.fleets[token]
		switch {
		case replayed:
			return response
		case f.total < 1 || f.total > fleetLimit || f.batch > f.total:
			return q.fail(http.StatusBadRequest, "InvalidTargetCapacitySpecification", "The target capacity is out of range.")
		case len(f.group.Servers)+f.total > catalog.MaxNodes:
			return cloud.TooLarge()
		case f.pool == nil:
			response = c.fill(f, c.of(f.group).overrides(f))
		default:
			open, refusal := c.poolOverrides(f)
			if refusal != nil {
				return *refusal
			}
			response = c.fill(f, open)
		}
		if token != "" && response.Status == http.StatusOK {
			c.fleets[token] = response
		}
		return response
	}
}

// fill launches from the overrides that have capacity, in the order of the fleet's strategy.
func (c *backend) fill(f *fleet, open []*fleetOverride) gateway.Response {
	if len(open) == 0 {
		return f.fail(http.StatusBadRequest, "InvalidFleetConfiguration", "No override can fill the target capacity.")
	}
	var result struct {
		FleetID   string       `xml:"fleetId"`
		Errors    []fleetEntry `xml:"errorSet>item"`
		Instances []fleetEntry `xml:"fleetInstanceSet>item"`
	}
	result.FleetID = "fleet-" + c.newID("fleet")
	slices.SortStableFunc(open, c.preference(f))
	launched := 0
	for launched < f.total && len(open) > 0 {
		o, n := open[0], max(f.batch-launched, 1)
		entry := fleetEntry{Override: o, Lifecycle: capacityTypeOf(f.spot)}
		if refusal := c.world.AdmitShape(f.group, o.shape, o.zone, n); refusal != "" {
			entry.Code, entry.Message = launchError(refusal, o.InstanceType, o.Zone)
			if refusal == scenarios.Quota && f.spot {
				entry.Code = "MaxSpotInstanceCountExceeded"
			}
			if len(result.Errors) == 0 || c.world.Model.Bool(listsEveryRefusal) {
				result.Errors = append(result.Errors, entry)
			}
			open = open[1:]
			continue
		}
		entry.IDs, entry.InstanceType = &instanceIDs{}, o.InstanceType
		for range n {
			entry.IDs.Items = append(entry.IDs.Items, c.launch(f, o).ID)
		}
		result.Instances, launched = append(result.Instances, entry), launched+n
		if f.strategy == "diversified" {
			open = append(open[1:], o)
		}
	}
	response := reply(f.query, &result)
	if launched < f.total {
		response.Note = fmt.Sprintf("%d launched, %s", launched, result.Errors[0].Code)
	}
	return response
}

func (c *backend) launch(f *fleet, o *fleetOverride) *instance {
	if f.pool != nil {
		return c.launchInPool(f, o)
	}
	a := c.of(f.group)
	i := a.adopt(c.world.LaunchOutside(a.Group, o.zone, a.identity(o.zone, 0)))
	i.fleet, i.tags = true, maps.Clone(f.tags)
	return i
}
