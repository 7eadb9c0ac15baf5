package aws

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

// machine is an instance of a pool.
type machine struct {
	*world.Server
	image, subnet  string
	securityGroups []string
	tags           map[string]string
	stoppedAt      time.Duration
}

func (a *account) identity(p *pool, zone string, shape *world.Shape) world.Identity {
	id := newIdentity(a.world.World, p.Group, zone)
	id.Shape = shape.Index
	return id
}

func (a *account) adopt(s *world.Server, m *machine) *machine {
	m.Server = s
	a.machines[s.ID], a.launchOrder = m, append(a.launchOrder, m)
	return m
}

// state is running for one whose zone is down: only its status checks tell.
func (a *account) state(m *machine) instanceState {
	switch pending := min(a.world.Model.Duration(pendingTime), m.Group.Spec.BootTime); {
	case !m.State.Exists:
		return instanceState{48, "terminated"}
	case m.State.Deleting:
		return instanceState{32, "shutting-down"}
	case m.Cause.Request != nil && a.world.Now() < m.Launched+pending:
		return instanceState{0, "pending"}
	}
	return instanceState{16, "running"}
}

func (a *account) visible(m *machine) bool {
	return m != nil && (m.Cause.Request == nil || a.world.Now() >= m.Launched+a.world.Model.Duration(fleetVisibleAfter))
}

// aboutMachines makes a call that serves the instances which it names, if EC2 knows them all.
func (a *account) aboutMachines(q query, call *gateway.Call, ids []string, serve func([]*machine) gateway.Response) {
	var names []string
	for _, id := range ids {
		name := strconv.Quote(id)
		if m := a.machines[id]; m != nil {
			name = m.Name
			if !slices.Contains(call.Groups, m.Group) {
				call.Groups = append(call.Groups, m.Group)
			}
		}
		names = append(names, name)
	}
	slices.Sort(names)
	call.Summary = strings.Join(names, ",")
	call.Apply = func() gateway.Response {
		var named []*machine
		for _, id := range slices.Sorted(slices.Values(ids)) {
			if !a.visible(a.machines[id]) {
				return q.noSuchInstance(id)
			}
			named = append(named, a.machines[id])
		}
		return serve(named)
	}
}

func (q query) noSuchInstance(id string) gateway.Response {
	return q.fail(http.StatusBadRequest, "InvalidInstanceID.NotFound", "The instance ID '"+id+"' does not exist")
}

// listMachines serves a call that takes ids, filters or both. Fields gives a machine's value for each known filter.
func (a *account) listMachines(
	q query, call *gateway.Call, fields func(*machine) map[string]string, known []string,
	serve func([]*machine) gateway.Response,
) {
	ids, filters := q.list("InstanceId"), q.filters()
	call.Identity = filters.String()
	a.aboutMachines(q, call, ids, func(machines []*machine) gateway.Response {
		if name := filters.unknown(known...); name != "" {
			return gateway.Response{Unknown: fmt.Errorf("the aws fake has no filter %q for %s", name, q.action)}
		}
		if len(ids) == 0 {
			machines = slices.Clone(a.launchOrder)
		}
		return serve(slices.DeleteFunc(machines, func(m *machine) bool {
			return !a.visible(m) || !filters.match(m.tags, fields(m))
		}))
	})
}

type machineDescription struct {
	instanceDescription
	ZoneID         string          `xml:"placement>availabilityZoneId"`
	Image          string          `xml:"imageId"`
	Subnet         string          `xml:"subnetId"`
	SpotRequest    string          `xml:"spotInstanceRequestId,omitempty"`
	SecurityGroups []securityGroup `xml:"groupSet>item"`
	Tags           []ec2Tag        `xml:"tagSet>item"`
}

func (a *account) describe(m *machine) machineDescription {
	d := machineDescription{
		instanceDescription: instanceDescription{
			InstanceID: m.ID, InstanceType: m.Shaped().InstanceType, State: a.state(m), PrivateDNSName: m.NodeName,
			LaunchTime: timestamp(a.world, m.Launched), AvailabilityZone: naming.Zone(m.Zone),
		},
		ZoneID: zoneID(m.Zone), Image: m.image, Subnet: m.subnet, SecurityGroups: securityGroups(m.securityGroups),
		Tags: ec2Tags(m.tags),
	}
	if m.Shaped().Spot {
		d.Lifecycle, d.SpotRequest = "spot", "sir"+m.ID[1:]
	}
	return d
}

func (a *account) describeInstances(q query, call *gateway.Call) {
	const byState = "instance-state-name"
	fields := func(m *machine) map[string]string { return map[string]string{byState: a.state(m).Name} }
	a.listMachines(q, call, fields, []string{byState}, func(machines []*machine) gateway.Response {
		type reservation struct {
			ID       string             `xml:"reservationId"`
			Instance machineDescription `xml:"instancesSet>item"`
		}
		var result struct {
			Reservations []reservation `xml:"reservationSet>item"`
		}
		for _, m := range machines {
			result.Reservations = append(result.Reservations, reservation{"r" + m.ID[1:], a.describe(m)})
		}
		return reply(q, &result)
	})
}

func (a *account) describeInstanceStatus(q query, call *gateway.Call) {
	const bySystem, byInstance, byEvent = "system-status.status", "instance-status.status", "event.code"
	type check struct {
		Status string `xml:"status"`
		Name   string `xml:"details>item>name"`
		Result string `xml:"details>item>status"`
		Since  string `xml:"details>item>impairedSince,omitempty"`
	}
	system := func(m *machine) check {
		if !m.State.Running && a.world.Model.Bool(outageImpairs) {
			return check{"impaired", "reachability", "failed", timestamp(a.world, m.stoppedAt)}
		}
		return check{"ok", "reachability", "passed", ""}
	}
	fields := func(m *machine) map[string]string {
		return map[string]string{bySystem: system(m).Status, byInstance: "ok"}
	}
	a.listMachines(q, call, fields, []string{bySystem, byInstance, byEvent}, func(machines []*machine) gateway.Response {
		type status struct {
			instanceStatus
			System check `xml:"systemStatus"`
		}
		var result struct {
			Statuses []status `xml:"instanceStatusSet>item"`
		}
		for _, m := range machines {
			if state := a.state(m); state.Name == "running" {
				result.Statuses = append(result.Statuses, status{instanceStatus{m.ID, naming.Zone(m.Zone), state}, system(m)})
			}
		}
		return reply(q, &result)
	})
}

func (a *account) terminateInstances(q query, call *gateway.Call) {
	a.aboutMachines(q, call, q.list("InstanceId"), func(machines []*machine) gateway.Response {
		var result struct {
			Changes []stateChange `xml:"instancesSet>item"`
		}
		for _, m := range machines {
			previous := a.state(m)
			if m.State.Exists && !m.State.Deleting {
				a.world.Choose(m.Server)
				a.world.Terminate(m.Server, world.Removal{}, nil)
			}
			result.Changes = append(result.Changes, stateChange{m.ID, a.state(m), previous})
		}
		return reply(q, &result)
	})
}

func (a *account) createTags(q query, call *gateway.Call) {
	call.Incidental, call.Advisory = true, true
	a.aboutMachines(q, call, q.list("ResourceId"), func(machines []*machine) gateway.Response {
		for _, m := range machines {
			maps.Copy(m.tags, q.tags("Tag"))
		}
		return reply(q, &struct {
			Done bool `xml:"return"`
		}{true})
	})
}
