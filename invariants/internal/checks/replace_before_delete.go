package checks

import (
	"fmt"
	"slices"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var replaceBeforeDelete = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "replace-before-delete",
		Promise: "Before the autoscaler drains a NodePool's node of its own free will, other nodes have room for the pods.",
		OfPools: true,
	},
	Start: always(checkReplaceBeforeDelete),
}

func checkReplaceBeforeDelete(check *judge.Check) {
	check.On(func(c *judge.Change) {
		claim := c.NodeClaim
		if c.Kind != world.NodeClaimDeleted || !claim.Voluntary() || len(movable(check, claim.Server.Node)) == 0 {
			return
		}
		// Room is foreseen and not reserved, so it is enough that there was room at the choice or since.
		check.Decision(c, claim.DisruptedAt, func(v *judge.View) string {
			pods, count := slices.DeleteFunc(movable(check, claim.Server.Node), v.Unseen), map[*world.Revision]int{}
			for _, p := range pods {
				count[p.Revision]++
			}
			for _, p := range pods {
				if wl := p.Revision; count[wl] > 0 {
					if room := roomBeside(check, v, claim, wl); room < count[wl] {
						return fmt.Sprintf("it began to drain %s as %s, with %s of %s on it and room for %d on the other working nodes",
							claim.Server.Name, claim.Why, prose.Plural(count[wl], "pod"), wl.Name, room)
					}
					delete(count, wl)
				}
			}
			return ""
		})
	})
}

// roomBeside is how many of a workload's pods the nodes that were to stay could take.
func roomBeside(check *judge.Check, v *judge.View, claim *world.NodeClaim, wl *world.Revision) (room int) {
	for _, g := range check.World.Groups {
		for s, state := range v.Of(g).Servers {
			chosenNoLater := s.NodeClaim != nil && s.NodeClaim.Disruption != "" &&
				s.NodeClaim.DisruptedAt <= claim.DisruptedAt+sameDecision
			spec := func() world.NodeSpec {
				if !state.Working {
					return s.LastNode.NodeSpec // It is a replacement, which has joined since.
				}
				return v.Spec(s)
			}
			if chosenNoLater || !state.Working && !s.State.Working || !wl.Accepts(spec()) {
				continue
			}
			free := s.LastNode.Free()
			for _, p := range s.LastNode.Pods {
				if p.Terminating || !p.Workload.Daemon() && v.Unseen(p) {
					free = free.Plus(p.Revision.Request, 1)
				}
			}
			room += free.Holds(wl.Request)
		}
	}
	return room
}
