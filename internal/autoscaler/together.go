package autoscaler

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/marks"
	"github.com/simrun/simrun/scenarios"
)

// unknownBackoff is what a program of which nothing is known may wait after a failed growth.
const unknownBackoff = 30 * time.Minute

// Programs returns the plan itself, and then those alongside it.
func (p *Plan) Programs() []*Plan { return append([]*Plan{p}, p.Alongside...) }

// Treats is Policy, or what is taken for granted of a program that has none.
func (p *Plan) Treats(g scenarios.Group) Policy {
	if p.Policy == nil {
		return Policy{Unmanaged: !g.Managed, Marks: marks.Any, Backoff: unknownBackoff}
	}
	return p.Policy(g)
}

// ManagesNothing is the Policy of a program that is no autoscaler.
func ManagesNothing(scenarios.Group) Policy { return Policy{Unmanaged: true, Marks: marks.Any} }

// Tender returns the index among Programs of the first that manages a group, or -1.
func (p *Plan) Tender(g scenarios.Group) int {
	return slices.IndexFunc(p.Programs(), func(one *Plan) bool { return !one.Treats(g).Unmanaged })
}

// Together is the policy of whichever program manages a group.
func (p *Plan) Together(g scenarios.Group) Policy {
	if len(p.Alongside) == 0 {
		return p.Treats(g)
	}
	return p.Programs()[max(p.Tender(g), 0)].Treats(g)
}
