package judge

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// anonymous reports whether nothing ties a server to its Node, which has lost its provider id.
func anonymous(s *world.Server) bool {
	return s.Group.Nameless != "" && s.Node != nil && s.Node.ProviderID != s.ProviderID
}

// shielded reports whether no request is sure to remove s without first costing a working server.
// An autoscaler can count only on the oldest going first.
func shielded(s *world.Server) bool {
	g := s.Group
	return g.Nameless != "" && slices.ContainsFunc(g.Servers, func(other *world.Server) bool {
		return other.State.Working && other != s && (other.Index < s.Index || g.Nameless != scenarios.Oldest)
	})
}
