package aws

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

type instanceState struct {
	Code int    `xml:"code"`
	Name string `xml:"name"`
}

type instanceDescription struct {
	InstanceID       string        `xml:"instanceId"`
	InstanceType     string        `xml:"instanceType"`
	State            instanceState `xml:"instanceState"`
	PrivateDNSName   string        `xml:"privateDnsName"`
	LaunchTime       string        `xml:"launchTime"`
	Lifecycle        string        `xml:"instanceLifecycle,omitempty"`
	AvailabilityZone string        `xml:"placement>availabilityZone"`
}

func (i *instance) lifecycle() string {
	if i.group.Spec.Spot {
		return "spot"
	}
	return ""
}

type reservation struct {
	ID        string                `xml:"reservationId"`
	OwnerID   string                `xml:"ownerId"`
	Instances []instanceDescription `xml:"instancesSet>item"`
}

type instanceStatus struct {
	InstanceID       string        `xml:"instanceId"`
	AvailabilityZone string        `xml:"availabilityZone"`
	State            instanceState `xml:"instanceState"`
}

type stateChange struct {
	InstanceID string        `xml:"instanceId"`
	Current    instanceState `xml:"currentState"`
	Previous   instanceState `xml:"previousState"`
}

// lookUp returns the instances that a request names, or EC2's refusal.
func (c *backend) lookUp(q query, ids []string) ([]*instance, *gateway.Response) {
	if len(ids) == 0 || q.Has("Filter.1.Name") {
		return nil, &gateway.Response{Unknown: fmt.Errorf("the aws fake serves %s only by instance id", q.action)}
	}
	var found []*instance
	var missing []string
	for _, id := range ids {
		i := c.instances[id]
		switch {
		case !strings.HasPrefix(id, "i-"):
			return nil, new(q.fail(http.StatusBadRequest, "InvalidInstanceID.Malformed", fmt.Sprintf("Invalid id: %q", id)))
		case i == nil || i.fleet && c.world.Now() < i.Launched+i.group.delay(fleetVisibleAfter):
			missing = append(missing, id)
		default:
			found = append(found, i)
		}
	}
	if len(missing) > 0 {
		return nil, new(q.noSuchInstance(strings.Join(missing, ", ")))
	}
	return found, nil
}

// byInstanceID makes a call that serves the instances which it names, if EC2 knows them all.
func (c *backend) byInstanceID(q query, call *gateway.Call, serve func([]*instance) gateway.Response) {
	ids := q.list("InstanceId")
	call.Summary = c.aboutInstances(call, ids...)
	call.Apply = func() gateway.Response {
		found, refusal := c.lookUp(q, ids)
		if refusal != nil {
			return *refusal
		}
		return serve(found)
	}
}

func (c *backend) describeInstances(q query, call *gateway.Call) {
	c.byInstanceID(q, call, func(found []*instance) gateway.Response {
		var result struct {
			Reservations []reservation `xml:"reservationSet>item"`
		}
		for _, i := range found {
			result.Reservations = append(
				result.Reservations,
				reservation{
					"r" + i.ID[1:],
					accountID,
					[]instanceDescription{
						{
							i.ID,
							i.group.typeOf(i.Shape),
							i.ec2State(),
							i.NodeName,
							timestamp(c.world, i.Launched),
							i.lifecycle(),
							c.world.CloudZone(i.Zone),
						},
					},
				},
			)
		}
		return reply(q, &result)
	})
	// Escalator asks about its new instances one by one in the order of a map, which a trace must not show.
	call.Identity, call.Summary = call.Summary, prose.Plural(len(q.list("InstanceId")), "instance")
}

const statusLimit = 100

func (c *backend) describeInstanceStatus(q query, call *gateway.Call) {
	c.byInstanceID(q, call, func(found []*instance) gateway.Response {
		var result struct {
			Statuses []instanceStatus `xml:"instanceStatusSet>item"`
		}
		for _, i := range found {
			if state := i.ec2State(); state.Name == "running" || q.Get("IncludeAllInstances") == "true" {
				result.Statuses = append(result.Statuses, instanceStatus{i.ID, c.world.CloudZone(i.Zone), state})
			}
		}
		return reply(q, &result)
	})
	if ids := q.list("InstanceId"); len(ids) > statusLimit {
		call.Apply = func() gateway.Response {
			return q.fail(
				http.StatusBadRequest,
				"InvalidRequest",
				fmt.Sprintf("%d exceeds the maximum number of instance IDs that can be specified (%d).", len(ids), statusLimit),
			)
		}
	}
}

func (c *backend) terminateInstances(q query, call *gateway.Call) {
	c.byInstanceID(q, call, func(found []*instance) gateway.Response {
		var result struct {
			Changes []stateChange `xml:"instancesSet>item"`
		}
		for _, i := range found {
			previous := i.ec2State()
			if i.State.Exists {
				c.terminateBehindGroup(i)
			}
			result.Changes = append(result.Changes, stateChange{i.ID, i.ec2State(), previous})
		}
		return reply(q, &result)
	})
}

// terminateBehindGroup ends an instance through EC2, which runs no lifecycle hook.
func (c *backend) terminateBehindGroup(i *instance) {
	w := c.world
	w.Choose(i.Server)
	w.BeginDelete(i.Server, world.Removal{})
	w.PowerOff(i.Server)
	w.After(i.group.Spec.DeleteTime, func() {
		w.Destroy(i.Server)
		w.Unlist(i.Server)
	})
	i.group.wake()
}

func (c *backend) describeLaunchTemplateVersions(q query, call *gateway.Call) {
	id, name := q.Get("LaunchTemplateId"), q.Get("LaunchTemplateName")
	call.Summary = name + id
	call.Apply = func() gateway.Response {
		n := slices.IndexFunc(
			c.groups,
			func(a *autoScalingGroup) bool { return a.launchTemplate().Name == name || a.launchTemplate().ID == id },
		)
		if n < 0 {
			return q.noSuchTemplate(name)
		}
		type version struct {
			ID           string `xml:"launchTemplateId"`
			Name         string `xml:"launchTemplateName"`
			Number       int    `xml:"versionNumber"`
			Default      bool   `xml:"defaultVersion"`
			InstanceType string `xml:"launchTemplateData>instanceType"`
		}
		a := c.groups[n]
		return reply(q, &struct {
			Versions []version `xml:"launchTemplateVersionSet>item"`
		}{[]version{{a.launchTemplate().ID, a.launchTemplate().Name, 1, true, instanceType(a.Spec)}}})
	}
}

type fleetResult struct {
	FleetID   string           `xml:"fleetId"`
	Errors    []fleetError     `xml:"errorSet>item"`
	Instances []fleetInstances `xml:"fleetInstanceSet>item"`
}

type fleetError struct {
	Code    string `xml:"errorCode"`
	Message string `xml:"errorMessage"`
}

type fleetInstances struct {
	IDs          []string `xml:"instanceIds>item"`
	InstanceType string   `xml:"instanceType"`
}

// fleetLimit is EC2's default quota on one fleet's target capacity.
const fleetLimit = 10000

func (c *backend) createFleet(q query, call *gateway.Call) {
	subnets := q.fields("LaunchTemplateConfigs.1.Overrides", ".SubnetId")
	total, _ := strconv.Atoi(q.Get("TargetCapacitySpecification.TotalTargetCapacity"))
	least := q.Get("OnDemandOptions.MinTargetCapacity") + q.Get("SpotOptions.MinTargetCapacity")
	var a *autoScalingGroup
	var zones []string
	for _, candidate := range c.groups {
		for _, zone := range candidate.Spec.Zones {
			if slices.Contains(subnets, candidate.subnet(zone)) {
				a, zones = candidate, append(zones, zone)
			}
		}
	}
	if a == nil || q.Get("Type") != "instant" || least != strconv.Itoa(total) {
		call.Apply = func() gateway.Response {
			return gateway.Response{
				Unknown: fmt.Errorf("the aws fake serves only an instant, all-or-none %s in a group's subnets", q.action),
			}
		}
		return
	}
	call.Groups, call.Summary = []*world.Group{a.Group}, fmt.Sprintf("%s TotalTargetCapacity=%d", a.Name, total)
	call.Apply = func() gateway.Response {
		if total < 1 || total > fleetLimit {
			return q.fail(
				http.StatusBadRequest,
				"InvalidTargetCapacitySpecification",
				"The total target capacity is out of range.",
			)
		}
		if len(a.Servers)+total > catalog.MaxNodes {
			return cloud.TooLarge()
		}
		token := q.Get("ClientToken")
		response, replayed := c.fleets[token]
		if !replayed {
			response = a.launchFleet(q, zones, total)
		}
		if token != "" {
			c.fleets[token] = response
		}
		return response
	}
}

func (a *autoScalingGroup) launchFleet(q query, zones []string, total int) gateway.Response {
	w := a.cloud.world
	result := fleetResult{FleetID: "fleet-" + a.cloud.newID("fleet")}
	for _, zone := range zones {
		if refusal := w.Admit(a.Group, zone, total); refusal != "" {
			code, message := a.launchError(refusal, zone)
			result.Errors = append(result.Errors, fleetError{code, message})
			continue
		}
		launched := fleetInstances{InstanceType: instanceType(a.Spec)}
		for range total {
			i := a.adopt(w.LaunchOutside(a.Group, zone, a.identity(zone, 0)))
			i.fleet = true
			launched.IDs = append(launched.IDs, i.ID)
		}
		result.Instances = []fleetInstances{launched}
		break
	}
	response := reply(q, &result)
	if len(result.Instances) == 0 {
		response.Note = result.Errors[0].Code
	}
	return response
}
