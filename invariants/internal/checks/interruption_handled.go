package checks

import (
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var interruptionHandled = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "interruption-handled",
		Promise:  "An autoscaler that is warned of a reclaim soon starts to drain that node.",
		OfPools:  true,
		Settings: []string{"within"},
	},
	Start: always(checkInterruptionHandled),
}

func checkInterruptionHandled(check *judge.Check) {
	var warned judge.ServerDeadlines
	check.On(func(c *judge.Change) {
		if s := c.Server; c.Kind == world.ReclaimNoticed && s.NodeClaim != nil && check.Policy(s.Group).HeedsNotices {
			warned.Watch(s, func() *judge.Deadline {
				return check.NewDeadline(s.Group, judge.Remove, setting(check.Settings.Within, time.Minute), func() string {
					return s.Name + " has had notice of a reclaim, and no drain has begun,"
				})
			})
		}
	})
	check.OnChanged(func() {
		warned.Settle(func(s *world.Server) (watched, active bool) {
			draining := s.NodeClaim.Deleting && (s.Node == nil || s.State.Marked)
			return s.State.Exists && !s.State.Deleting && !draining, true
		})
	})
}
