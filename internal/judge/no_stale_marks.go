package judge

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func noStaleMarks(check *check) {
	soft := setting(check.settings.Soft, false)
	marked := func(s world.State) bool { return s.Marked || soft && s.SoftMarked }
	var marks serverDeadlines
	check.on(func(c *world.Change) {
		s := c.Server
		if s == nil || !byAutoscaler(c) || marked(c.Was) || !marked(s.State) {
			return
		}
		check.judged = true
		marks.watch(s, func() *deadline {
			p := check.policy(s.Group)
			within := 20*time.Minute + p.MarkGrace
			if soft {
				within += p.ScaleDownDelay
			}
			return check.newDeadline(s.Group, setting(check.settings.Within, within), func() string {
				return s.Name + " has been marked for deletion, and neither deleted nor unmarked,"
			})
		})
	})
	check.onChanged(func() {
		marks.settle(func(s *world.Server) (watched, active bool) {
			watched = marked(s.State) && !s.State.Deleting && (s.State.Exists || s.State.Member)
			spared := check.optedOut(s) || check.setAside(s) && !s.State.CloudMarked
			return watched, !spared && (s.Node == nil || !slices.ContainsFunc(s.Node.Pods, holdsNode))
		})
	})
}

func holdsNode(p *world.Pod) bool { return p.Protected() && needsDraining(p) }
