// Package magnum is an in-memory OpenStack: Keystone, Magnum with its Heat driver, Heat and Nova.
package magnum

import (
	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

type backend struct {
	w           *world.World
	model       catalog.Model
	clusterUUID string
	// groups holds every node group that has existed, the master's first.
	groups  []*nodeGroup
	byGroup map[*world.Group]*nodeGroup
	// stacks is keyed by id and by name, and members by the id of their server.
	stacks  map[string]*stack
	members map[string]*member
}

func newBackend(w *world.World, _ *apiserver.API) *backend {
	c := &backend{
		w: w, model: w.Model, clusterUUID: w.UUID("magnum/cluster"),
		byGroup: map[*world.Group]*nodeGroup{}, stacks: map[string]*stack{}, members: map[string]*member{},
	}
	// The control plane occupies no node, so the world does not hold its group.
	c.addNodeGroup(&world.Group{Name: masterName, First: true, Target: 1, Min: 1}, masterRole)
	w.Observe(c.observe)
	return c
}

// observe has no case for a destroyed server, because Heat never notices one.
func (c *backend) observe(change *world.Change) {
	if change.Kind != world.ServerStarted {
		return
	}
	if m := c.members[change.Server.ID]; m != nil && m.phase == building {
		c.w.After(0, func() { c.configure(m) })
	}
}

func (c *backend) Services() []gateway.Service {
	services := make([]gateway.Service, len(apis))
	for i := range apis {
		services[i] = service{c, &apis[i]}
	}
	return services
}
