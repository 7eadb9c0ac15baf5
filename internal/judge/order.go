package judge

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// anonymous reports whether nothing ties a server to its Node. A pool without Machines lists only
// provider ids, so it is so for a Node there that has lost its own.
func anonymous(s *world.Server) bool {
	return s.Group.Spec.Kind == scenarios.MachinePoolWithoutMachines && s.Node != nil && s.Node.ProviderID != s.ProviderID
}

// shielded reports whether no request can remove s without first costing a working server. That is
// so in a pool without Machines, which takes no names and removes its oldest.
func shielded(s *world.Server) bool {
	return s.Group.Spec.Kind == scenarios.MachinePoolWithoutMachines &&
		slices.ContainsFunc(s.Group.Servers, func(older *world.Server) bool { return older.Index < s.Index && older.State.Working })
}
