package invariants

import (
	"time"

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
	// Room is foreseen and not reserved, so whatever takes it away afterwards lets the autoscaler off.
	upset := -world.Never
	check.On(func(c *judge.Change) {
		switch claim := c.NodeClaim; {
		case c.Kind == world.NodeClaimDeleted && claim.Voluntary():
			if claim.Server.Node != nil && upset < claim.DisruptedAt-check.Blindness() {
				judgeRoom(check, claim)
			}
		case c.Upsets, c.Kind == world.NodeClaimDeleted && claim.Initialized, c.Was.Working && !c.Server.State.Working &&
			!c.Server.NodeClaim.Leaving():
			upset = check.World.Now()
		}
	})
}

func judgeRoom(check *judge.Check, claim *world.NodeClaim) {
	pods := map[*world.Workload]int{}
	for _, p := range movable(check, claim.Server.Node) {
		pods[p.Workload]++
	}
	for _, wl := range check.World.Workloads {
		if pods[wl] == 0 {
			continue
		}
		check.Judged = true
		if room := roomBeside(check, claim, wl); room < pods[wl] {
			check.Violate(claim.Group, excuseOfFault(check, claim.Group),
				"it began to drain %s as %s, with %s of %s on it and room for %d on the other working nodes",
				claim.Server.Name, claim.Why, prose.Plural(pods[wl], "pod"), wl.Name, room)
			return
		}
	}
}

// roomBeside is the most of a workload's pods that the other nodes could have taken, had nothing moved since the choice.
func roomBeside(check *judge.Check, claim *world.NodeClaim, wl *world.Workload) (room int) {
	decided := claim.DisruptedAt - check.Blindness()
	for _, g := range check.World.Groups {
		for _, s := range g.Servers {
			if s == claim.Server || !s.State.Working {
				continue
			}
			chosenLater := s.NodeClaim.Leaving() && s.NodeClaim.DisruptedAt > claim.DisruptedAt+time.Second
			if !chosenLater && !wl.Accepts(s.Node.NodeSpec) {
				continue
			}
			free := s.Node.Free()
			for _, p := range s.Node.Pods {
				if p.Terminating || p.Bound >= decided {
					free = free.Plus(p.Workload.Request, 1)
				}
			}
			room += free.Holds(wl.Request)
		}
	}
	return room
}
