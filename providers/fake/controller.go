package fake

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

// relaunchPeriod is how long a cloud from Define waits before it tries a refused launch again.
const relaunchPeriod = time.Minute

// controller is a cloud from Define in one run. It keeps each group at its target.
type controller struct {
	w      *world.World
	spec   *Spec
	routes router
	serial int
	// taken holds every ID, node name and provider id so far.
	taken map[string]bool
	// waiting holds the groups whose launch is to be tried again.
	waiting map[*world.Group]bool
	// operations are in the order of their IDs.
	operations []Operation
	// stored holds a value of the key's type under each key.
	stored map[storeKey]any
}

func newController(w *world.World, spec *Spec, routes router) *controller {
	c := &controller{
		w: w, spec: spec, routes: routes,
		taken: map[string]bool{}, waiting: map[*world.Group]bool{}, stored: map[storeKey]any{},
	}
	w.Observe(c.observe)
	return c
}

func (c *controller) Services() []gateway.Service { return []gateway.Service{service{c}} }

// identify names a server. The name that a request asked for, if any, may be that of one which has gone.
func (c *controller) identify(g *world.Group, zone, asked string) world.Identity {
	c.serial++
	uuid := c.w.UUID(c.spec.Name + "/server/" + strconv.Itoa(c.serial))
	id := c.spec.Identify(Launch{Group: g.Name, Zone: c.w.CloudZone(zone), Name: asked, Serial: c.serial, UUID: uuid})
	if asked != "" && id.NodeName == asked {
		c.taken["NodeName/"+asked] = c.hasNodeName(asked)
	}
	for _, name := range [][2]string{{"ID", id.ID}, {"NodeName", id.NodeName}, {"ProviderID", id.ProviderID}} {
		key := name[0] + "/" + name[1]
		if name[1] == "" || c.taken[key] {
			panic(fmt.Sprintf("Identify must give each server a %s of its own, and gave %q", name[0], name[1]))
		}
		c.taken[key] = true
	}
	return world.Identity{ID: id.ID, NodeName: id.NodeName, ProviderID: id.ProviderID, SystemUUID: uuid, Labels: id.Labels}
}

func (c *controller) hasNodeName(name string) (has bool) {
	c.w.EachServer(func(s *world.Server) { has = has || s.State.Live && s.NodeName == name })
	return has
}

func (c *controller) CreateGroup(g *world.Group) {
	for g.First && g.Count.Live < g.Target {
		zones, _ := g.ZonesByNeed()
		c.w.AddFirstServer(g, zones[0], c.identify(g, zones[0], ""))
	}
	c.fill(g)
}

// fill launches what the target lacks. Without a stored target, nobody tries a refused launch again.
func (c *controller) fill(g *world.Group) {
	for g.Count.Live < g.Target {
		zones, _ := g.ZonesByNeed()
		switch zone, refusal := c.admit(g, zones); {
		case refusal == "":
			c.w.Launch(g, zone, c.identify(g, zone, ""))
		case c.spec.Profile.NoTarget:
			c.w.As(world.Cause{}, func() { c.w.SetTarget(g, g.Count.Live) })
		default:
			c.fillLater(g)
			return
		}
	}
}

// admit returns the first of the zones that has room, or why the last has none.
func (c *controller) admit(g *world.Group, zones []string) (_ string, refusal world.Refusal) {
	for _, zone := range zones {
		refusal = c.w.Admit(g, zone, 1)
		if refusal == "" {
			return zone, ""
		}
	}
	return "", refusal
}

func (c *controller) fillLater(g *world.Group) {
	if c.waiting[g] {
		return
	}
	c.waiting[g] = true
	c.w.As(world.Cause{}, func() {
		c.w.After(relaunchPeriod, func() {
			delete(c.waiting, g)
			c.fill(g)
		})
	})
}

// setTarget gives up the places that have no server before it ends any, and vanished servers before running ones.
func (c *controller) setTarget(g *world.Group, target int) {
	c.w.SetTarget(g, target)
	if surplus := g.Count.Live - target; surplus > 0 {
		live := g.Live()
		world.Arrange(c.w, live, c.spec.Profile.victim(), c.spec.Name+"/victims/"+g.Name)
		vanished := slices.DeleteFunc(slices.Clone(live), func(s *world.Server) bool { return s.State.Exists })
		present := slices.DeleteFunc(live, func(s *world.Server) bool { return !s.State.Exists })
		for _, s := range append(vanished, present...)[:surplus] {
			c.w.Terminate(s, world.Removal{Shrink: true}, nil)
		}
	}
	c.fill(g)
}

func (c *controller) Resize(g *world.Group, size, minimum, maximum int) {
	if c.spec.Profile.Bounds {
		c.w.SetBounds(g, minimum, maximum)
	}
	c.setTarget(g, size)
}

func (c *controller) DeleteGroup(g *world.Group) {
	c.w.DeleteGroup(g)
	c.setTarget(g, 0)
}

// Rollout replaces one server at a time, and gives each new one its time to boot.
func (c *controller) Rollout(g *world.Group, done func()) {
	cloud.ReplaceInTurn(g, done, func(s *world.Server, next func()) {
		c.w.As(world.Cause{}, func() {
			c.w.Terminate(s, world.Removal{}, nil)
			c.fill(g)
		})
		c.w.After(g.Spec.BootTime, next)
	})
}

// observe notices a server that has vanished behind the cloud's back.
func (c *controller) observe(change *world.Change) {
	s := change.Server
	if change.Kind != world.ServerDestroyed || !s.State.Live {
		return
	}
	c.w.After(c.spec.Profile.Repair, func() {
		if !s.State.Live {
			return
		}
		c.w.BeginDelete(s, world.Removal{})
		if c.spec.Profile.Repair == 0 {
			c.w.SetTarget(s.Group, s.Group.Target-1)
		}
		c.w.Unlist(s)
		c.fill(s.Group)
	})
}
