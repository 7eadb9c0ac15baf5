package fake

import (
	"slices"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Order is what a request asks of a new server. Every field may be left out.
type Order struct {
	// Name is passed on to Spec.Identify.
	Name string
	// Zone is the cloud's name for one of the group's zones. By default it is the emptiest that has room.
	Zone string
	// Off is set if the server waits for Group.PowerOn. Its boot time still counts from its launch.
	Off bool
}

// Refusal is why a server cannot start. It is empty if it can.
type Refusal string

// The refusals: those of a stockout, and that of a zone in an outage.
const (
	NoCapacity Refusal = scenarios.Capacity
	NoQuota    Refusal = scenarios.Quota
	ZoneDown           = Refusal(world.ZoneDown)
)

// AskToLaunch is Ask for a request that adds so many servers, whatever the group has.
func (g *Group) AskToLaunch(count int) {
	if g.firstAsk() {
		g.request.cloud.w.AskBy(g.group, count)
	}
}

// Launch starts one server now and raises the target by one, or says why not. Nobody tries a refused launch again.
// For a request that launches several, call AskToLaunch first.
//
// Under the effect failLater it returns a server that never comes to exist.
func (g *Group) Launch(order Order) (Server, Refusal) {
	g.AskToLaunch(1)
	r, c := g.request, g.request.cloud
	zones, _ := g.group.ZonesByNeed()
	zones = slices.DeleteFunc(slices.Clone(zones), func(zone string) bool {
		return order.Zone != "" && c.w.CloudZone(zone) != order.Zone
	})
	switch {
	case len(zones) == 0:
		r.stop("it launches a server of %s in %q, which is not one of its zones", g.Name(), order.Zone)
	case g.group.Target >= catalog.MaxNodes:
		r.stop("%w", cloud.ErrTooLarge)
	}
	if r.mistake != nil {
		return Server{}, NoCapacity
	}
	if r.doom != nil {
		id := c.identify(g.group, zones[0], order.Name)
		identity := Identity{ID: id.ID, NodeName: id.NodeName, ProviderID: id.ProviderID, Labels: id.Labels}
		return Server{Identity: identity, Zone: c.w.CloudZone(zones[0]), Launched: r.Now(), State: Booting}, ""
	}
	zone, refusal := c.admit(g.group, zones)
	if refusal != "" {
		return Server{}, Refusal(refusal)
	}
	launch := c.w.Launch
	if order.Off {
		launch = c.w.LaunchOff
	}
	c.w.SetTarget(g.group, g.group.Target+1)
	return g.describe(launch(g.group, zone, c.identify(g.group, zone, order.Name))), ""
}

// PowerOn starts a server that is off, unless its zone is down. It passes over one that is Deleting or unknown.
func (g *Group) PowerOn(id string) Refusal {
	w, s := g.request.cloud.w, member(g.group, id)
	if !g.request.mayWrite() || s == nil || !s.State.Live {
		return ""
	}
	if outage := w.ZoneFault(s.Zone, world.ZoneOutage); outage != nil {
		outage.Fire()
		return ZoneDown
	}
	w.PowerOn(s)
	return ""
}
