package magnum

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

type phase uint8

const (
	building phase = iota
	built
	broken
	deleting
	undeletable
	gone
)

// member is one resource of a resource group: a nested stack with a server and its configuration.
type member struct {
	group *nodeGroup
	index int
	name  string
	stack *stack
	// server is nil while Nova refuses one. It stays set when the machine is deleted behind Heat's back.
	server *world.Server
	// mapped is set once refs_map has the server's id.
	mapped bool

	// lingering is set while it is listed as failed although it has been removed.
	lingering bool

	action           string
	phase            phase
	reason           string
	created, updated time.Duration
	// timer is the next step of its build.
	timer *world.Timer
}

func (m *member) leaving() bool { return m.phase >= deleting }
func (m *member) busy() bool    { return m.phase == building || m.phase == deleting }
func (m *member) refused() bool { return m.phase == broken && m.server == nil }

// ref is its value in refs_map.
func (m *member) ref() string {
	if m.mapped {
		return m.server.ID
	}
	return serverResource
}

func (m *member) status() status {
	switch {
	case m.lingering:
		return status{actionCreate, failed}
	case m.phase == broken || m.phase == undeletable:
		return status{m.action, failed}
	case m.busy() || m.action == actionUpdate && m.group.touching.Active():
		return status{m.action, inProgress}
	}
	return status{m.action, complete}
}

func (c *backend) addMember(ng *nodeGroup, index int) *member {
	m := &member{group: ng, index: index, name: strconv.Itoa(index), action: actionCreate, created: c.w.Now()}
	key := fmt.Sprintf("magnum/member/%d/%d/%d", ng.id, index, c.w.Now())
	m.stack = c.addStack(ng.memberStack.name+"-"+m.name, key, ng, m)
	at, _ := ng.position(index)
	ng.members = slices.Insert(ng.members, at, m)
	return m
}

func (c *backend) identity(m *member) world.Identity {
	ng := m.group
	id := c.w.UUID("magnum/server/" + ng.Name + "/" + strconv.Itoa(ng.NextIndex))
	return world.Identity{
		ID: id, NodeName: ng.stack.name + "-node-" + m.name, ProviderID: "openstack:///" + id, SystemUUID: c.systemUUID(id),
		Labels: map[string]string{"magnum.openstack.org/role": ng.role, "magnum.openstack.org/nodegroup": ng.Name},
	}
}

// systemUUID returns what the guest's firmware makes of a server's id.
func (c *backend) systemUUID(id string) string {
	switch c.model.Choice(systemUUID) {
	case "upper":
		return strings.ToUpper(id)
	case "swapped":
		return id[6:8] + id[4:6] + id[2:4] + id[0:2] + "-" + id[11:13] + id[9:11] + "-" + id[16:18] + id[14:16] + id[18:]
	}
	return id
}

func (c *backend) adopt(m *member, s *world.Server) {
	m.server = s
	c.members[s.ID] = m
}

// build creates what a member lacks. Heat tries once for each update of the stack.
func (c *backend) build(m *member) {
	m.phase, m.reason = building, ""
	if m.server != nil {
		c.configure(m)
		return
	}
	g, zone := m.group.Group, m.group.Spec.Zones[0]
	if refusal := c.w.Admit(g, zone, 1); refusal != "" {
		m.timer = c.w.After(c.model.Duration(failureLag), func() { c.finish(m, broken, c.refusalReason(m, refusal)) })
		return
	}
	c.adopt(m, c.w.Launch(g, zone, c.identity(m)))
	c.w.After(c.model.Duration(refsMapLag), func() { m.mapped = true })
	m.timer = c.w.After(g.Spec.BootTime, func() { c.configure(m) })
}

// configure is the report of the agent on a member's server. It comes whether or not the kubelet
// joins, but not from a server that is down.
func (c *backend) configure(m *member) {
	switch {
	case m.phase != building || c.w.Now() < m.server.Launched+m.group.Spec.BootTime:
	case m.server.State.Running:
		c.finish(m, built, "")
	case !m.timer.Active():
		left := max(m.created, m.updated) + c.model.Duration(stackTimeout) - c.w.Now()
		m.timer = c.w.After(left, func() { c.finish(m, broken, "resources["+m.name+"]: Timed out") })
	}
}

func (c *backend) finish(m *member, outcome phase, reason string) {
	m.timer.Stop()
	m.phase, m.reason = outcome, reason
	c.settle(m.group)
}

func (c *backend) refusalReason(m *member, refusal world.Refusal) string {
	where := "resources[" + m.name + "].resources." + serverResource + ": "
	switch {
	case refusal != scenarios.Quota:
		return "ResourceInError: " + where + `Went to status ERROR due to "Message: No valid host was found. There are not enough hosts available., Code: 500"`
	case c.model.Choice(quotaWording) == "limit":
		return "OverLimit: " + where + "VolumeLimitExceeded: Maximum number of volumes allowed exceeded (HTTP 413)"
	}
	used := 0
	for _, g := range c.w.Groups {
		used += g.Count.Servers
	}
	return fmt.Sprintf(
		"Forbidden: %sQuota exceeded for instances: Requested 1, but already used %d of %d instances (HTTP 403)",
		where,
		used,
		used,
	)
}

// remove deletes a member, and drains nothing. The member stays listed at least until the next event.
func (c *backend) remove(m *member, how world.Removal) {
	if m.phase == deleting {
		return
	}
	firstTry := m.phase != undeletable && !m.group.Deleted
	m.timer.Stop()
	if m.refused() && c.model.Bool(failedMemberLingers) {
		c.linger(m)
		return
	}
	m.action, m.phase, m.reason, m.updated = actionDelete, deleting, "", c.w.Now()
	switch s := m.server; {
	case s == nil:
		c.w.After(m.group.Spec.DeleteTime, func() { c.forget(m) })
	case !s.State.Exists && firstTry && !c.model.Bool(goneMemberDeletes):
		c.w.BeginDelete(s, how)
		c.w.After(m.group.Spec.DeleteTime, func() {
			if m.group.Deleted {
				c.w.Unlist(s)
				c.forget(m)
				return
			}
			c.finish(m, undeletable, "NotFound: resources["+m.name+"]: Instance "+s.ID+" could not be found. (HTTP 404)")
		})
	default:
		c.w.Terminate(s, how, func() { c.forget(m) })
	}
}

// linger removes a refused member once the servers that are booting beside it have had their time.
func (c *backend) linger(m *member) {
	m.phase, m.lingering = deleting, true
	until := c.w.Now()
	for _, other := range m.group.members {
		if other.phase == building && other.server != nil {
			until = max(until, other.server.Launched+m.group.Spec.BootTime)
		}
	}
	c.w.After(until-c.w.Now(), func() { c.forget(m) })
}

func (c *backend) forget(m *member) {
	ng := m.group
	m.phase = gone
	at, _ := ng.position(m.index)
	ng.members = slices.Delete(ng.members, at, at+1)
	c.fill(ng)
	c.settle(ng)
}
