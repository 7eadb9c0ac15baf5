package checks

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var deletionFinishes = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "deletion-finishes",
		Promise:  "A NodePool's claim, Node and server soon go together, once no pod can hold them back.",
		OfPools:  true,
		Settings: []string{"within"},
	},
	Start: always(checkDeletionFinishes),
}

func checkDeletionFinishes(check *judge.Check) {
	var ending judge.ServerDeadlines
	check.On(func(c *judge.Change) {
		s := c.Server
		if c.NodeClaim != nil {
			s = c.NodeClaim.Server
		}
		if s != nil && s.NodeClaim != nil && begunToEnd(s) {
			ending.Watch(s, func() *judge.Deadline {
				within := 10 * time.Minute
				if s.LastNode == nil && !s.NodeClaim.Deleting {
					// The autoscaler looks for a server that has yet to join only when its time to join is up.
					within += max(s.Launched+check.Policy(s.Group).JoinTimeout-check.World.Now(), 0)
				}
				return check.NewDeadline(s.Group, judge.Remove, setting(check.Settings.Within, within), func() string {
					return lingering(check, s)
				})
			})
		}
	})
	onPoolsChanged(check, func() {
		ending.Settle(func(s *world.Server) (watched, active bool) {
			return !s.NodeClaim.Removed || s.Node != nil && s.Node.Finalized, lingering(check, s) != ""
		})
	})
}

func begunToEnd(s *world.Server) bool {
	return s.NodeClaim.Deleting || !s.State.Exists || s.Node != nil && s.Node.Deleting
}

// lingering says why a server's end should be over, or returns "" if something may still hold it up.
func lingering(check *judge.Check, s *world.Server) string {
	holds := func(p *world.Pod) bool {
		return resists(check, p) || p.Terminating && check.World.Now() < p.DeletedAt+p.Grace
	}
	switch {
	case !s.State.Exists && s.Node != nil && s.Node.Ready == world.True:
	case !s.State.Exists:
		return s.Name + " is gone, and its claim or its Node has stayed"
	case s.State.Deleting:
	case forcedWithin(check.World, s, 0):
		return s.Name + " has been past the end of its termination grace period"
	case s.Node == nil || !slices.ContainsFunc(s.Node.Pods, holds):
		return s.Name + " is being deleted, and has stayed with no pod to hold it"
	}
	return ""
}
