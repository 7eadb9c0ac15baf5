package checks

import (
	"maps"
	"time"

	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

// calm follows for how long the autoscaler has had no reason to change its mind about each group.
//
// To grow back is what makes a shrink look wrong. So a change of demand is such a reason only where it calls
// for a node: a small job that fits in beside the other pods is none.
type calm struct {
	*judge.Check
	fits   *fits
	spells map[*world.Group]*calmSpell
	// displaced holds the lineages whose latest pod the autoscaler ended.
	displaced map[int]bool
}

type calmSpell struct{ since time.Duration }

// newcomerAge is for how long a new pod may have taken room that the autoscaler had counted on.
const newcomerAge = 15 * time.Minute

func newCalm(check *judge.Check) *calm {
	all := &calm{check, newFits(check.World), map[*world.Group]*calmSpell{}, map[int]bool{}}
	check.On(all.observe)
	return all
}

// of returns a group's present spell of calm. A later call returns the same one unless that has ended.
func (all *calm) of(g *world.Group) *calmSpell {
	if all.spells[g] == nil {
		all.spells[g] = &calmSpell{all.World.Now()}
	}
	return all.spells[g]
}

func (all *calm) observe(c *judge.Change) {
	p, upsets := c.Pod, c.Upsets
	suits := func(g *world.Group) bool { return g.Pool != nil || all.fits.of(c.Pod.Revision, g).somewhere }
	switch {
	case p == nil || c.Workload.Daemon():
	case p.Finished || p.Unwanted:
		delete(all.displaced, p.Lineage)
	case c.Cut, c.Kind == world.PodTerminating:
		all.displaced[p.Lineage] = c.ByAutoscaler() && !c.InCall() && !p.Preempted
	case len(all.spells) == 0:
	case c.Kind == world.PodUnschedulable && (!all.displaced[p.Lineage] || all.crowdedOut(p)):
		upsets = suits
	case c.Kind == world.PodCreated && p.Lineage == p.Serial:
		upsets = func(g *world.Group) bool { return all.Policy(g).ScaleUpAbove > 0 && suits(g) }
	}
	if upsets != nil {
		maps.DeleteFunc(all.spells, func(g *world.Group, _ *calmSpell) bool { return upsets(g) })
	}
}

// crowdedOut reports whether some node might have taken a pod, but for the new pods that have come to it.
func (all *calm) crowdedOut(p *world.Pod) (crowded bool) {
	wl, since := p.Revision, max(all.World.Now()-newcomerAge, 0)
	all.World.EachServer(func(s *world.Server) {
		if crowded || !s.State.Working || !wl.Accepts(s.Node.NodeSpec) {
			return
		}
		room := s.Node.Free()
		for _, other := range s.Node.Pods {
			if other.Created > since && other.Lineage == other.Serial && !other.Workload.Daemon() {
				room = room.Plus(other.Revision.Request, 1)
				crowded = room.Holds(wl.Request) > 0 || all.World.Particular(wl)
			}
		}
	})
	return crowded
}
