// Package magnum is an in-memory OpenStack: Keystone, Magnum with its Heat driver, Heat and Nova.
package magnum

import (
	"fmt"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/internal/fake"
	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Describe says what a scenario can ask of this cloud.
func Describe() catalogue.Cloud {
	return catalogue.Cloud{
		Name: scenarios.Magnum, Ops: operations(), Switches: switches(),
		Patchable: []string{scenarios.ObjectNode}, Bounds: true, Check: check,
	}
}

func check(sc *scenarios.Scenario) (problems []catalogue.Problem) {
	fake.EachGroup(sc, func(path string, g scenarios.Group) {
		if g.Name == masterName {
			problems = append(problems, catalogue.Problem{
				Path:    path + ".name",
				Message: fmt.Sprintf("every Magnum cluster already has a group named %q; choose another name", masterName),
			})
		}
	})
	return problems
}

type cloud struct {
	w           *world.World
	model       catalogue.Model
	clusterUUID string
	// groups holds every node group that has existed, the master's first.
	groups  []*nodeGroup
	byGroup map[*world.Group]*nodeGroup
	// stacks is keyed by id and by name, and members by the id of their server.
	stacks  map[string]*stack
	members map[string]*member
}

// New returns the cloud of a world that has no groups yet.
func New(w *world.World) fake.Cloud {
	c := &cloud{
		w: w, model: w.Model, clusterUUID: w.UUID("magnum/cluster"),
		byGroup: map[*world.Group]*nodeGroup{}, stacks: map[string]*stack{}, members: map[string]*member{},
	}
	// The control plane occupies no node, so the world does not hold its group.
	c.addNodeGroup(&world.Group{Name: masterName, First: true, Target: 1, Min: 1}, masterRole)
	w.Observe(c.observe)
	return c
}

// observe has no case for a destroyed server, because Heat never notices one.
func (c *cloud) observe(change *world.Change) {
	if change.Kind != world.ServerStarted {
		return
	}
	if m := c.members[change.Server.ID]; m != nil && m.phase == building {
		c.w.After(0, func() { c.configure(m) })
	}
}

func (c *cloud) Services() []wire.Service {
	services := make([]wire.Service, len(apis))
	for i := range apis {
		services[i] = service{c, &apis[i]}
	}
	return services
}
