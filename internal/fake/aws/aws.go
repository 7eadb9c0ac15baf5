// Package aws is an in-memory Auto Scaling, EC2 and STS.
package aws

import (
	"fmt"
	"slices"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/internal/fake"
	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var (
	activityDelay = catalogue.Switch{Name: "aws.activityDelay", Default: "5s",
		Doc: "How long a group takes to start launching or terminating after its desired capacity changes."}
	pendingTime = catalogue.Switch{Name: "aws.pendingTime", Default: "25s",
		Doc: "How long a new instance is pending, at most its group's bootTime."}
	launchRetry = catalogue.Switch{Name: "aws.launchRetry", Default: "1m",
		Doc: "How long a group waits to launch again after a failure. It is at least a second."}
	healthCheckDelay = catalogue.Switch{Name: "aws.healthCheckDelay", Default: "2m",
		Doc: "How long a group takes to notice an instance that has stopped or gone."}
	fleetVisibleAfter = catalogue.Switch{Name: "aws.fleetVisibleAfter", Default: "0s",
		Doc: "How long EC2's describe calls say that a fleet's new instance ids do not exist."}
	repeatTerminateDecrements = catalogue.Switch{Name: "aws.repeatTerminateDecrements", Default: "false",
		Doc: "Whether terminating an instance that is already terminating lowers the desired capacity again."}
	rebalance = catalogue.Switch{Name: "aws.rebalance", Default: "false",
		Doc: "Whether a group replaces instances to even out its zones."}
)

// Describe returns what scenarios can say of this cloud.
func Describe() catalogue.Cloud {
	c := catalogue.Cloud{
		Name:      scenarios.AWS,
		Switches:  []catalogue.Switch{activityDelay, fleetVisibleAfter, healthCheckDelay, launchRetry, pendingTime, rebalance, repeatTerminateDecrements},
		Patchable: []string{scenarios.ObjectNode},
		Bounds:    true, Victims: true, Detaches: true, MultiZone: true,
	}
	for _, a := range actions {
		c.Ops = append(c.Ops, a.op())
	}
	return c
}

type cloud struct {
	world     *world.World
	groups    []*autoScalingGroup
	instances map[string]*instance
	// fleets holds the answer to each CreateFleet that had a client token.
	fleets map[string]wire.Response
	serial int
	// listed is the latest listing, encoded.
	listing groupListing
	listed  wire.Response
}

// New returns the fake.
func New(w *world.World) fake.Cloud {
	c := &cloud{world: w, instances: map[string]*instance{}, fleets: map[string]wire.Response{}}
	w.Observe(c.observe)
	return c
}

func (c *cloud) Services() []wire.Service { return []wire.Service{c} }

func (c *cloud) group(name string) *autoScalingGroup {
	for _, a := range c.groups {
		if a.Name == name && !a.Deleted {
			return a
		}
	}
	return nil
}

func (c *cloud) of(g *world.Group) *autoScalingGroup {
	return c.groups[slices.IndexFunc(c.groups, func(a *autoScalingGroup) bool { return a.Group == g })]
}

func (c *cloud) newID(kind string) string {
	c.serial++
	return c.world.UUID(fmt.Sprint("aws/", kind, c.serial))
}

func (c *cloud) CreateGroup(g *world.Group) {
	a := &autoScalingGroup{Group: g, cloud: c, tags: firstTags(g)}
	c.groups = append(c.groups, a)
	if !g.First {
		a.wake()
		return
	}
	for i := range g.Target {
		zone := g.Spec.Zones[i%len(g.Spec.Zones)]
		a.adopt(c.world.Found(g, zone, a.identity(zone)))
	}
}

func (c *cloud) Resize(g *world.Group, size, minimum, maximum int) {
	c.world.SetBounds(g, minimum, maximum)
	c.of(g).setDesired(min(max(size, minimum), maximum))
}

// Detach lowers the desired capacity too, unless the minimum forbids that.
func (c *cloud) Detach(s *world.Server) {
	g := s.Group
	c.world.Detach(s, max(g.Target-1, g.Min))
	c.of(g).wake()
}

// DeleteGroup is a forced delete.
func (c *cloud) DeleteGroup(g *world.Group) {
	a := c.of(g)
	c.world.DeleteGroup(g)
	for _, s := range g.Live() {
		a.terminate(c.instances[s.ID], world.Removal{Shrink: true})
	}
}

func (c *cloud) Rollout(g *world.Group, done func()) { c.of(g).refresh(g.Live(), done) }

func (c *cloud) observe(change *world.Change) {
	switch change.Kind {
	case world.ServerStopped, world.ServerDestroyed:
		if s := change.Server; s.State.Live {
			a := c.of(s.Group)
			c.world.As(world.Cause{}, func() { c.world.After(a.delay(healthCheckDelay), func() { a.checkHealth(s) }) })
		}
	case world.NodeRegistered, world.NodeChanged, world.ServerUnlisted:
		c.of(change.Group).continueRefresh()
	case world.Calmed:
		if c.world.Model.Bool(rebalance) {
			c.of(change.Group).wake()
		}
	}
}
