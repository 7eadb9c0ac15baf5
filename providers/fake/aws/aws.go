// Package aws is an in-memory EC2, with Auto Scaling in front of it, and what autoscalers use of EKS, IAM,
// Pricing, SQS, SSM and STS.
package aws

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

type backend struct {
	world  *cluster.Cluster
	api    *apiserver.API
	serial int

	// zones are the scenario's names for those of the region.
	zones []string
	// types and offered are worked out when they are first needed.
	types, offered func() []*machineType
	// releases holds when each new image has come out.
	releases    []time.Duration
	instances   map[string]*instance
	launchOrder []*instance
	templates   map[string]*poolTemplate
	// fleets holds the answer to each CreateFleet that had a client token.
	fleets        map[string]gateway.Response
	profiles      map[string]*instanceProfile
	interruptions queue

	groups []*autoScalingGroup
	// named holds the groups that have had each name, oldest first.
	named map[string][]*autoScalingGroup
	// listed is the latest listing, encoded.
	listing groupListing
	listed  gateway.Response

	pools                     map[string]*pool
	claims                    map[string]*world.NodeClaim
	poolObjects, claimObjects apiserver.Store[*apiserver.Custom]
}

func newBackend(w *world.World, api *apiserver.API) *backend {
	c := &backend{
		world: api.Cluster, api: api, zones: regionZones(w.Scenario),
		instances: map[string]*instance{}, templates: map[string]*poolTemplate{}, fleets: map[string]gateway.Response{},
		profiles: map[string]*instanceProfile{}, pools: map[string]*pool{}, claims: map[string]*world.NodeClaim{},
	}
	c.types = sync.OnceValue(func() []*machineType { return catalogue(w.Scenario) })
	c.offered = sync.OnceValue(c.listedTypes)
	if len(w.Manifests.Pools) > 0 {
		c.servePools()
	}
	w.Observe(c.observeInstances)
	w.Observe(c.observeGroups)
	return c
}

func (c *backend) Services() []gateway.Service { return []gateway.Service{eks{c}, c} }

func (c *backend) group(name string) *autoScalingGroup {
	for _, a := range c.named[name] {
		if !a.Deleted {
			return a
		}
	}
	return nil
}

func (c *backend) of(g *world.Group) *autoScalingGroup {
	named := c.named[g.Name]
	return named[slices.IndexFunc(named, func(a *autoScalingGroup) bool { return a.Group == g })]
}

func (c *backend) newID(kind string) string {
	c.serial++
	return c.world.UUID(fmt.Sprint("aws/", kind, c.serial))
}

func (c *backend) CreateGroup(g *world.Group) {
	if written := c.world.Manifests.Pool(g.Name); written != nil {
		c.createPool(g, written)
		return
	}
	a := &autoScalingGroup{Group: g, cloud: c, tags: firstTags(g)}
	if c.named == nil {
		c.named = map[string][]*autoScalingGroup{}
	}
	c.groups, c.named[g.Name] = append(c.groups, a), append(c.named[g.Name], a)
	a.announceSuspension()
	// EKS drains the spot nodes that it manages.
	g.HandlesTermination = g.HandlesTermination || g.Spec.Spot && a.drainLimit() > 0
	if !g.First {
		a.wake()
		return
	}
	for i := 0; g.Capacity < g.Target; i++ {
		zone := g.Spec.Zones[i%len(g.Spec.Zones)]
		a.adopt(c.world.AddFirstServer(g, zone, a.identity(zone, i%len(g.Shapes))))
	}
}

func (c *backend) Resize(g *world.Group, size, minimum, maximum int) {
	c.world.SetBounds(g, minimum, maximum)
	c.of(g).setDesired(min(max(size, minimum), maximum))
}

// Detach lowers the desired capacity too, unless the minimum forbids that.
func (c *backend) Detach(s *world.Server) {
	g := s.Group
	c.world.Detach(s, max(g.Target-s.Shaped().Weight, g.Min))
	c.of(g).wake()
}

// DeleteGroup is a forced delete.
func (c *backend) DeleteGroup(g *world.Group) {
	if g.Pool != nil {
		c.poolObjects.Delete("", g.Name)
		return
	}
	a := c.of(g)
	c.world.DeleteGroup(g)
	for _, s := range g.Live() {
		a.terminate(c.instances[s.ID], world.Removal{Shrink: true})
	}
}

func (c *backend) Rollout(g *world.Group, done func()) {
	if a := c.of(g); a.suspended(refreshProcess, launchProcess, terminateProcess) {
		done()
	} else {
		a.refresh(g.Live(), done)
	}
}

func (c *backend) observeGroups(change *world.Change) {
	if change.Group != nil && change.Group.Pool != nil {
		return
	}
	switch change.Kind {
	case world.ServerStopped, world.ServerDestroyed:
		if s := change.Server; s.State.Live {
			a := c.of(s.Group)
			c.world.As(world.Cause{}, func() { c.world.After(a.delay(healthCheckDelay), func() { a.checkHealth(s) }) })
		}
	case world.NodeRegistered, world.NodeChanged, world.ServerUnlisted:
		c.of(change.Group).continueRefresh()
	case world.FaultEnded:
		for _, a := range c.groups {
			if change.Fault.Reaches(a.Group) && a.lackingZone() != "" {
				a.wake()
			}
		}
	}
}
