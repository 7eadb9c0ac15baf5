// Package fake says what the engine needs of an in-memory cloud. The clouds are its subpackages. They
// are the engine's parts and no API for other modules: their constructors take internal types.
package fake

import (
	"encoding/json"

	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/internal/world"
)

// Cloud is one fake cloud. It translates its protocol to the world and back, and plays the cloud's
// own controller. It learns of servers that stop or vanish behind its back by observing the world.
type Cloud interface {
	// Services returns its APIs, other than Kubernetes'.
	Services() []wire.Service
	// CreateGroup brings a new group to its target: at once with World.Found if the group is First,
	// else by launching.
	CreateGroup(*world.Group)
	// Resize is an operator's edit. New bounds may exclude the size: the cloud does what it really does.
	Resize(g *world.Group, size, minimum, maximum int)
	// DeleteGroup calls World.DeleteGroup and removes the servers.
	DeleteGroup(*world.Group)
	// Rollout replaces every present server, one at a time, then calls done.
	Rollout(g *world.Group, done func())
	// Patch applies a JSON merge patch to the cloud's object for a server, or for the group if s is
	// nil. It is called only for what the cloud lists as patchable.
	Patch(g *world.Group, s *world.Server, merge json.RawMessage) (changed bool, err error)
}

// Detacher is a Cloud whose servers can leave their group and run on.
type Detacher interface {
	// Detach is an operator's removal of a running member. It calls World.Detach.
	Detach(*world.Server)
}
