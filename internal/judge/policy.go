package judge

import (
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Policy returns how the autoscaler is configured to treat a group.
func (j *Judge) Policy(g *world.Group) *autoscaler.Policy {
	p := j.policies[g]
	if p == nil {
		p = new(j.PolicyFor(g.Spec))
		j.policies[g] = p
	}
	return p
}

// PolicyFor is Policy for a group that need not exist yet.
func (j *Judge) PolicyFor(g scenarios.Group) autoscaler.Policy { return j.setup.Policy(g) }

// Tends reports whether the autoscaler is meant to be changing the group.
func (j *Judge) Tends(g *world.Group) bool {
	p := j.Policy(g)
	return !g.Deleted && !g.Paused && !p.Unmanaged && !p.DryRun
}

// Bounds returns the bounds that the autoscaler is configured with or can read.
func (j *Judge) Bounds(g *world.Group) autoscaler.Bounds {
	return j.BoundsWith(g, autoscaler.Bounds{Min: g.Min, Max: g.Max})
}

// BoundsWith is Bounds for a cloud that stores these.
func (j *Judge) BoundsWith(g *world.Group, cloud autoscaler.Bounds) autoscaler.Bounds {
	switch configured := j.Policy(g).Bounds; {
	case configured == nil:
		return cloud
	case j.setup.CloudBounds:
		return autoscaler.Bounds{Min: max(configured.Min, cloud.Min), Max: min(configured.Max, cloud.Max)}
	default:
		return *configured
	}
}

// OptedOut reports whether the node's annotations exempt it from removal.
func (j *Judge) OptedOut(s *world.Server) bool {
	optedOut := j.Policy(s.Group).OptedOut
	return optedOut != nil && s.Node != nil && optedOut(s.Node.Annotations)
}
