package aws

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// fleetOverride is one way to fill a fleet.
type fleetOverride struct {
	Template     string `xml:"launchTemplateSpecification>launchTemplateId"`
	InstanceType string `xml:"overrides>instanceType"`
	Subnet       string `xml:"overrides>subnetId"`
	Zone         string `xml:"overrides>availabilityZone"`
	Image        string `xml:"overrides>imageId"`

	template *poolTemplate
	shape    *world.Shape
	// zone is the scenario's name for it.
	zone string
}

// fleetEntry is an item of a fleet's instances, or of its errors.
type fleetEntry struct {
	Override     *fleetOverride `xml:"launchTemplateAndOverrides"`
	Lifecycle    string         `xml:"lifecycle"`
	ID           *instanceIDs   `xml:"instanceIds"`
	InstanceType string         `xml:"instanceType,omitempty"`
	Code         string         `xml:"errorCode,omitempty"`
	Message      string         `xml:"errorMessage,omitempty"`
}

type instanceIDs struct {
	ID string `xml:"item"`
}

// fleet is a request for instances of one pool.
type fleet struct {
	query
	pool  *pool
	total int
	spot  bool
	tags  map[string]string
}

func (a *account) createFleet(q query, call *gateway.Call) {
	const target = "TargetCapacitySpecification."
	f := fleet{query: q, tags: q.tagsFor("instance"), spot: q.Get(target+"DefaultTargetCapacityType") == karpenter.Spot}
	f.total, _ = strconv.Atoi(q.Get(target + "TotalTargetCapacity"))
	f.pool = a.pools[f.tags[karpenter.PoolLabel]]
	if f.pool == nil || q.Get("Type") != "instant" {
		unknown := errors.New("beside NodePools, the aws fake serves only an instant fleet that is tagged with one")
		call.Apply = func() gateway.Response { return gateway.Response{Unknown: unknown} }
		return
	}
	call.Groups = []*world.Group{f.pool.Group}
	call.Summary = f.pool.Name + " " + prose.Plural(f.total, capacityTypeOf(f.spot)+" instance")
	call.Apply = func() gateway.Response {
		if len(f.pool.Servers)+f.total > catalog.MaxNodes {
			return cloud.TooLarge()
		}
		token := q.Get("ClientToken")
		response, replayed := a.fleetsByTokens[token]
		if !replayed {
			response = a.fill(f)
		}
		if token != "" && response.Status == http.StatusOK {
			a.fleetsByTokens[token] = response
		}
		return response
	}
}

// overrides returns those that EC2 has on offer, or its refusal.
func (a *account) overrides(f fleet) (all []*fleetOverride, refusal *gateway.Response) {
	class := a.world.Manifests.NodeClass(f.tags[karpenter.ClassLabel])
	if class == nil {
		return nil, &gateway.Response{Unknown: errors.New("the fleet is not tagged with one of the scenario's classes")}
	}
	shapes, subnets := a.shapesOf(f.pool, class), a.subnetsOf(class)
	for i := 1; ; i++ {
		config := "LaunchTemplateConfigs." + strconv.Itoa(i)
		name := f.Get(config + ".LaunchTemplateSpecification.LaunchTemplateName")
		id := f.Get(config + ".LaunchTemplateSpecification.LaunchTemplateId")
		if name+id == "" {
			return all, nil
		}
		template := a.template(name, id)
		if template == nil {
			return nil, new(f.noSuchTemplate(name))
		}
		for j, instanceType := range f.fields(config+".Overrides", ".InstanceType") {
			field := config + ".Overrides." + strconv.Itoa(j+1)
			o := &fleetOverride{
				Template: template.ID, InstanceType: instanceType, Subnet: f.Get(field + ".SubnetId"),
				Image: cmp.Or(f.Get(field+".ImageId"), template.image), template: template,
				shape: findShape(shapes, instanceType, f.spot),
			}
			if n := slices.IndexFunc(subnets, func(s subnet) bool { return s.ID == o.Subnet }); n >= 0 && o.shape != nil {
				o.Zone, o.zone = subnets[n].Zone, subnets[n].zone
				all = append(all, o)
			}
		}
	}
}

// fill launches each instance from the cheapest override that has capacity. The seed breaks a tie between zones.
func (a *account) fill(f fleet) gateway.Response {
	open, refusal := a.overrides(f)
	if refusal != nil {
		return *refusal
	}
	if len(open) == 0 || f.total < 1 {
		return f.fail(http.StatusBadRequest, "InvalidFleetConfiguration", "No override can fill the target capacity.")
	}
	var result struct {
		FleetID   string       `xml:"fleetId"`
		Errors    []fleetEntry `xml:"errorSet>item"`
		Instances []fleetEntry `xml:"fleetInstanceSet>item"`
	}
	result.FleetID = "fleet-" + a.newID("fleet")
	// Each spot type has its own best zone. On demand, each fleet does.
	rank := func(o *fleetOverride) uint64 {
		if f.spot {
			return a.world.Hash("aws/zone/"+o.zone+"/"+o.InstanceType, 0)
		}
		return a.world.Hash("aws/zone/"+o.zone, a.serial)
	}
	for len(result.Instances) < f.total && len(open) > 0 {
		o := slices.MinFunc(open, func(x, y *fleetOverride) int {
			return cmp.Or(cmp.Compare(x.shape.ListPrice, y.shape.ListPrice), cmp.Compare(x.InstanceType, y.InstanceType),
				cmp.Compare(rank(x), rank(y)))
		})
		entry := fleetEntry{Override: o, Lifecycle: capacityTypeOf(f.spot)}
		if refusal := a.world.AdmitShape(f.pool.Group, o.shape, o.zone, 1); refusal != "" {
			entry.Code, entry.Message = launchError(refusal, o.InstanceType, o.Zone)
			if refusal == scenarios.Quota && f.spot {
				entry.Code = "MaxSpotInstanceCountExceeded"
			}
			if len(result.Errors) == 0 || a.world.Model.Bool(listsEveryRefusal) {
				result.Errors = append(result.Errors, entry)
			}
			open = slices.DeleteFunc(open, func(other *fleetOverride) bool { return other == o })
			continue
		}
		entry.ID, entry.InstanceType = &instanceIDs{a.launch(f, o).ID}, o.InstanceType
		result.Instances = append(result.Instances, entry)
	}
	response := reply(f.query, &result)
	if len(result.Instances) < f.total {
		response.Note = fmt.Sprintf("%d launched, %s", len(result.Instances), result.Errors[0].Code)
	}
	return response
}

// agentTime is how long after Ready a start-up taint goes, unless the pool's group says.
const agentTime = 30 * time.Second

func (a *account) launch(f fleet, o *fleetOverride) *machine {
	id, kubelet := a.identity(f.pool, o.zone, o.shape), o.template.kubelet
	startupTaints := taintsOf(f.pool.object.Spec.Template.Spec.StartupTaints)
	if kubelet.labels == nil {
		// Custom user data is the user's own, and must register the node with these.
		unregistered := scenarios.Taint{Key: karpenter.UnregisteredTaint, Effect: world.NoExecute}
		kubelet.taints = slices.Concat(startupTaints, []scenarios.Taint{unregistered})
	}
	id.Taints, id.Labels = kubelet.taints, map[string]string{wellknown.ZoneLabel: o.Zone}
	for _, key := range []string{
		wellknown.InstanceTypeLabel, corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelTopologyRegion,
	} {
		id.Labels[key] = o.shape.Labels[key]
	}
	maps.Copy(id.Labels, kubelet.labels)
	for _, taint := range startupTaints {
		agent := scenarios.StartupTaint{Taint: taint, For: agentTime}
		for _, stated := range f.pool.Spec.StartupTaints {
			if stated.Key == taint.Key {
				agent.For = stated.For
			}
		}
		id.StartupTaints = append(id.StartupTaints, agent)
	}
	return a.adopt(a.world.LaunchInPool(f.pool.Group, o.zone, id), &machine{
		image: o.Image, subnet: o.Subnet, securityGroups: o.template.securityGroups, tags: maps.Clone(f.tags),
	})
}
