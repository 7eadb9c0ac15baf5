package aws

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/prose"
)

// byInstanceID makes a call that serves the instances which it names, if EC2 knows them all.
func (c *backend) byInstanceID(q query, call *gateway.Call, ids []string, serve func([]*instance) gateway.Response) {
	call.Summary = c.aboutInstances(call, ids...)
	call.Apply = func() gateway.Response {
		var found []*instance
		var missing []string
		for _, id := range slices.Sorted(slices.Values(ids)) {
			switch {
			case !strings.HasPrefix(id, "i-"):
				return q.fail(http.StatusBadRequest, "InvalidInstanceID.Malformed", fmt.Sprintf("Invalid id: %q", id))
			case c.visible(c.instances[id]):
				found = append(found, c.instances[id])
			default:
				missing = append(missing, id)
			}
		}
		if len(missing) > 0 {
			message := "The instance ID '" + strings.Join(missing, ", ") + "' does not exist"
			return q.fail(http.StatusBadRequest, "InvalidInstanceID.NotFound", message)
		}
		return serve(found)
	}
}

// instanceFilters holds, by its name, the value that each filter of one action sees in an instance.
type instanceFilters map[string]func(*instance) string

// listInstances serves a call that takes ids, filters or both. As EC2 does, it filters a page after cutting it.
func (c *backend) listInstances(
	q query, call *gateway.Call, known instanceFilters, serve func(page []*instance, next string) gateway.Response,
) {
	ids, filters := q.list("InstanceId"), q.filters()
	call.Identity = filters.String() + q.Get("NextToken")
	c.byInstanceID(q, call, ids, func(found []*instance) gateway.Response {
		if name := filters.unknown(slices.Collect(maps.Keys(known))...); name != "" {
			return gateway.Response{Unknown: fmt.Errorf("the aws fake has no filter %q for %s", name, q.action)}
		}
		token := ""
		if len(ids) == 0 {
			from, to, next, refusal := c.page(q, len(c.launchOrder), len(c.launchOrder), 1000)
			if refusal != nil {
				return *refusal
			}
			found, token = slices.Clone(c.launchOrder[from:to]), next
		}
		return serve(slices.DeleteFunc(found, func(i *instance) bool {
			return !c.visible(i) || !filters.match(i.tags, func(name string) string { return known[name](i) })
		}), token)
	})
}

type instanceDescription struct {
	InstanceID     string          `xml:"instanceId"`
	InstanceType   string          `xml:"instanceType"`
	State          instanceState   `xml:"instanceState"`
	PrivateDNSName string          `xml:"privateDnsName"`
	LaunchTime     string          `xml:"launchTime"`
	Lifecycle      string          `xml:"instanceLifecycle,omitempty"`
	SpotRequest    string          `xml:"spotInstanceRequestId,omitempty"`
	Zone           string          `xml:"placement>availabilityZone"`
	ZoneID         string          `xml:"placement>availabilityZoneId"`
	Image          string          `xml:"imageId"`
	Subnet         string          `xml:"subnetId"`
	SecurityGroups []securityGroup `xml:"groupSet>item"`
	Tags           []ec2Tag        `xml:"tagSet>item"`
}

func (c *backend) describe(i *instance) instanceDescription {
	d := instanceDescription{
		InstanceID: i.ID, InstanceType: i.instanceType(), State: i.state(), PrivateDNSName: i.NodeName,
		LaunchTime: timestamp(c.world, i.Launched), Zone: naming.Zone(i.Zone), ZoneID: zoneID(i.Zone), Image: i.image,
		Subnet: i.subnet, SecurityGroups: securityGroups(i.securityGroups), Tags: ec2Tags(i.tags),
	}
	if i.Shaped().Spot {
		d.Lifecycle, d.SpotRequest = "spot", "sir"+i.ID[1:]
	}
	return d
}

func (c *backend) describeInstances(q query, call *gateway.Call) {
	type reservation struct {
		ID       string              `xml:"reservationId"`
		OwnerID  string              `xml:"ownerId"`
		Instance instanceDescription `xml:"instancesSet>item"`
	}
	known := instanceFilters{"instance-state-name": func(i *instance) string { return i.state().Name }}
	c.listInstances(q, call, known, func(page []*instance, next string) gateway.Response {
		var all []reservation
		for _, i := range page {
			all = append(all, reservation{"r" + i.ID[1:], accountID, c.describe(i)})
		}
		return reply(q, &struct {
			Reservations []reservation `xml:"reservationSet>item"`
			NextToken    string        `xml:"nextToken,omitempty"`
		}{all, next})
	})
	// Escalator asks about its new instances one by one in the order of a map, which a trace must not show.
	if n := len(q.list("InstanceId")); n > 0 {
		call.Identity, call.Summary = call.Identity+call.Summary, prose.Plural(n, "instance")
	}
}

type statusCheck struct {
	Status string `xml:"status"`
	Name   string `xml:"details>item>name"`
	Result string `xml:"details>item>status"`
	Since  string `xml:"details>item>impairedSince,omitempty"`
}

func (c *backend) systemStatus(i *instance) statusCheck {
	if !i.State.Running && c.world.Model.Bool(outageImpairs) {
		return statusCheck{"impaired", "reachability", "failed", timestamp(c.world, i.stoppedAt)}
	}
	return statusCheck{"ok", "reachability", "passed", ""}
}

type scheduledEvent struct {
	Code      string `xml:"code"`
	NotBefore string `xml:"notBefore"`
}

func (i *instance) eventCode() string {
	if i.retires == 0 {
		return ""
	}
	return "instance-retirement"
}

func (c *backend) eventsOf(i *instance) []scheduledEvent {
	if i.retires == 0 {
		return nil
	}
	return []scheduledEvent{{i.eventCode(), timestamp(c.world, i.retires)}}
}

const statusLimit = 100

func (c *backend) describeInstanceStatus(q query, call *gateway.Call) {
	type status struct {
		InstanceID string           `xml:"instanceId"`
		Zone       string           `xml:"availabilityZone"`
		State      instanceState    `xml:"instanceState"`
		System     statusCheck      `xml:"systemStatus"`
		Events     []scheduledEvent `xml:"eventsSet>item"`
	}
	known := instanceFilters{
		"system-status.status":   func(i *instance) string { return c.systemStatus(i).Status },
		"instance-status.status": func(*instance) string { return "ok" },
		"event.code":             (*instance).eventCode,
	}
	c.listInstances(q, call, known, func(page []*instance, next string) gateway.Response {
		var all []status
		for _, i := range page {
			if i.state().Name == "running" || q.Get("IncludeAllInstances") == "true" {
				all = append(all, status{i.ID, naming.Zone(i.Zone), i.state(), c.systemStatus(i), c.eventsOf(i)})
			}
		}
		return reply(q, &struct {
			Statuses  []status `xml:"instanceStatusSet>item"`
			NextToken string   `xml:"nextToken,omitempty"`
		}{all, next})
	})
	if n := len(q.list("InstanceId")); n > statusLimit {
		message := fmt.Sprintf("%d exceeds the maximum number of instance IDs that can be specified (%d).", n, statusLimit)
		call.Apply = func() gateway.Response { return q.fail(http.StatusBadRequest, "InvalidRequest", message) }
	}
}

func (c *backend) terminateInstances(q query, call *gateway.Call) {
	type stateChange struct {
		InstanceID string        `xml:"instanceId"`
		Current    instanceState `xml:"currentState"`
		Previous   instanceState `xml:"previousState"`
	}
	c.byInstanceID(q, call, q.list("InstanceId"), func(found []*instance) gateway.Response {
		if len(found) == 0 {
			return q.fail(http.StatusBadRequest, "InvalidParameterCombination", "No instances specified")
		}
		var result struct {
			Changes []stateChange `xml:"instancesSet>item"`
		}
		for _, i := range found {
			previous := i.state()
			c.terminate(i)
			result.Changes = append(result.Changes, stateChange{i.ID, i.state(), previous})
		}
		return reply(q, &result)
	})
}

func (c *backend) createTags(q query, call *gateway.Call) {
	call.Incidental, call.Advisory = true, true
	c.byInstanceID(q, call, q.list("ResourceId"), func(found []*instance) gateway.Response {
		for _, i := range found {
			maps.Copy(i.tags, q.tags("Tag"))
		}
		return reply(q, &struct {
			Done bool `xml:"return"`
		}{true})
	})
}
