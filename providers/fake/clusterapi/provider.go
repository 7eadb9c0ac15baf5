package clusterapi

import (
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// A provider's pause after a refused launch doubles from the first of these to the second.
const (
	firstLaunchRetry = 15 * time.Second
	lastLaunchRetry  = 2 * time.Minute
)

// zoneUnreachable is the refusal of a zone that is cut off.
const zoneUnreachable world.Refusal = "zone unreachable"

type backoff struct {
	delay time.Duration
	timer *world.Timer
}

func (b *backoff) pause(c *backend, retry func()) {
	b.delay = min(max(2*b.delay, firstLaunchRetry), lastLaunchRetry)
	c.wake(&b.timer, b.delay, retry)
}

// zoneFault returns what keeps the provider from reaching a zone, or nil.
func (c *backend) zoneFault(zone string) *world.Fault {
	if f := c.world.ZoneFault(zone, world.ZoneOutage); f != nil {
		return f
	}
	return c.world.ZoneFault(zone, world.ZoneSplit)
}

// admit finds a zone for one more server, trying the emptiest first.
func (g *group) admit() (zone string, refusal world.Refusal) {
	w := g.cloud.world
	zones, _ := g.ZonesByNeed()
	for _, zone = range zones {
		if f := w.ZoneFault(zone, world.ZoneSplit); f != nil {
			refusal = zoneUnreachable
			f.Fire()
			continue
		}
		refusal = w.Admit(g.Group, zone, 1)
		if refusal == "" {
			break
		}
	}
	return zone, refusal
}

// start gives the member its server, from World.AddFirstServer or World.Launch.
func (m *member) start(launch func(*world.Group, string, world.Identity) *world.Server, zone string) {
	g, c := m.group, m.group.cloud
	id := c.world.UUID("clusterapi/server/" + m.name)
	ownerKind, owner := scenarios.MachinePool, g.Name
	if m.set != nil {
		ownerKind, owner = scenarios.MachineSet, m.set.name
	}
	annotations := map[string]string{
		clusterLabel: g.cluster(), apiGroup + "/cluster-namespace": Namespace,
		apiGroup + "/owner-kind": ownerKind, apiGroup + "/owner-name": owner,
	}
	if g.hasMachines() {
		annotations[apiGroup+"/machine"] = m.name
	}
	m.server = launch(g.Group, zone, world.Identity{
		ID:          id,
		NodeName:    m.name,
		ProviderID:  "simrun:///" + c.world.CloudZone(zone) + "/" + id,
		SystemUUID:  id,
		Annotations: annotations,
	})
	c.byServer[m.server] = m
}

// provision tries to launch the server of a set's Machine.
func (m *member) provision() {
	c := m.group.cloud
	if m.launchRetry.timer.Active() {
		return
	}
	zone, refusal := m.group.admit()
	switch {
	case refusal == "":
		m.start(c.world.Launch, zone)
		m.edit(m.showServer)
		c.world.As(m.markedBy, m.syncMark)
	case refusal != zoneUnreachable && c.model.Bool(launchFailsMachine):
		m.fail("CreateError", "the server could not be created: "+string(refusal))
	default:
		m.launchRetry.pause(c, m.reconcile)
	}
}

// noticeLoss is the provider finding that a server has gone. A set does not replace a failed Machine.
func (m *member) noticeLoss() {
	switch {
	case m.deleting:
	case m.group.isPool():
		m.group.cloud.world.As(world.Cause{}, func() { m.delete(false) })
	default:
		m.fail("UpdateError", "the server no longer exists")
		m.wake()
	}
}

func (m *member) fail(reason, message string) {
	m.edit(func(o *machine) {
		if m.group.cloud.v1beta2() {
			o.Status.Deprecated.V1Beta1 = failure{reason, message}
		} else {
			o.Status.failure = failure{reason, message}
		}
	})
}
