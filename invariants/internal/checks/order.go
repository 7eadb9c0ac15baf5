package checks

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// lostProviderID reports whether nothing ties a server to its Node, which has lost its provider id.
func lostProviderID(s *world.Server) bool {
	return s.Group.RemovalOrder != "" && s.Node != nil && s.Node.ProviderID != s.ProviderID
}

// behindWorkingServer reports whether no request is sure to remove s without first costing a working server.
// An autoscaler can count only on the oldest going first.
func behindWorkingServer(s *world.Server) bool {
	g := s.Group
	return g.RemovalOrder != "" && slices.ContainsFunc(g.Servers, func(other *world.Server) bool {
		return other.State.Working && other != s && (other.Index < s.Index || g.RemovalOrder != scenarios.Oldest)
	})
}
