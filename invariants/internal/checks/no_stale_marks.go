package checks

import (
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var noStaleMarks = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "no-stale-marks",
		Promise:  "A node that it marks for deletion, or cordons, is deleted or released in time.",
		Settings: []string{"within", "soft"},
	},
	Start: always(checkNoStaleMarks),
}

func checkNoStaleMarks(check *judge.Check) {
	soft := setting(check.Settings.Soft, false)
	marked := func(s *world.Server, state world.State) bool {
		return state.Marked || soft && state.SoftMarked || state.Cordoned && s.State.Cordoned && !check.CordonedByOthers(s)
	}
	var marks judge.ServerDeadlines
	check.On(func(c *judge.Change) {
		s := c.Server
		if c.Kind == world.EvictionRefused {
			// A budget holds a node only while somebody tries to drain it.
			marks.Restart(c.Node.Server)
		}
		if s == nil || !c.ByAutoscaler() || marked(s, c.Was) || !marked(s, s.State) {
			return
		}
		check.Judged = true
		marks.Watch(s, func() *judge.Deadline {
			p := check.Policy(s.Group)
			within := 20*time.Minute + p.MarkGrace
			if soft {
				within += p.ScaleDownDelay
			}
			return check.NewDeadline(s.Group, judge.Remove, setting(check.Settings.Within, within), func() string {
				if !s.State.Marked && s.State.Cordoned {
					return s.Name + " has been cordoned, and neither deleted nor uncordoned,"
				}
				return s.Name + " has been marked for deletion, and neither deleted nor unmarked,"
			})
		})
	})
	check.OnChanged(func() {
		marks.Settle(func(s *world.Server) (watched, active bool) {
			watched = marked(s, s.State) && !s.State.Deleting && (s.State.Exists || s.State.Member)
			// From here on deletion-finishes has it.
			watched = watched && (s.NodeClaim == nil || !s.NodeClaim.Deleting)
			spared := s.Group.Paused || check.OptedOut(s) || check.CordonedByOthers(s) && !s.State.CloudMarked
			return watched, !spared
		})
	})
}
