package invariants

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
)

// course is which way a group last went under steady demand, and when it turned.
type course struct {
	growing bool
	turns   []time.Duration
}

func noThrash(check *check) {
	allowed, window := setting(check.settings.Turns, 4), setting(check.settings.Within, time.Hour)
	courses := map[*world.Group]*course{}
	check.on(func(c *world.Change) {
		g, now := c.Group, check.world.Now()
		switch {
		case c.Kind == world.StepFired, c.Kind == world.PodRemoved && c.Pod.Finished:
			clear(courses)
		case c.Kind == world.Disturbed:
			delete(courses, g)
		case c.Kind == world.TargetChanged && byAutoscaler(c) && !g.Disturbed && !rotating(check, g, c.To > c.From):
			check.judged = true
			way := courses[g]
			if way == nil {
				courses[g] = &course{growing: c.To > c.From}
				return
			}
			if way.growing == (c.To > c.From) {
				return
			}
			way.growing = !way.growing
			way.turns = append(slices.DeleteFunc(way.turns, func(at time.Duration) bool { return now-at > window }), now)
			if len(way.turns) > allowed {
				check.violate(g, "", "%s turned between growing and shrinking %s in %s, with demand unchanged",
					g.Name, plural(len(way.turns), "time"), span(now-way.turns[0]))
				way.turns = nil
			}
		}
	})
}

// rotating reports whether a change of target serves to replace a node that is past its age.
func rotating(check *check, g *world.Group, raise bool) bool {
	age := ageLimit(check.Judge, g)
	return age > 0 && slices.ContainsFunc(g.Servers, func(s *world.Server) bool {
		return s.State.Live && s.Node != nil && check.world.Now()-s.Node.Created >= age-time.Second && (raise || s.State.Chosen)
	})
}
