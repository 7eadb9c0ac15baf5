package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// ageLimit returns the age at which a group's nodes are due for replacement, or 0.
func ageLimit(j *Judge, g *world.Group) time.Duration {
	return setting(j.world.Scenario.Invariants["max-node-age"].Age, j.policy(g).MaxNodeAge)
}

func maxNodeAge(check *check) {
	limited := func(g scenarios.Group) bool { return check.setup.Policy(g).MaxNodeAge > 0 }
	if check.settings.Age == nil && !slices.ContainsFunc(check.world.Scenario.AllGroups(), limited) {
		check.off = true
		return
	}
	deadlines := map[*world.Server]*deadline{}
	check.on(func(c *world.Change) {
		s := c.Server
		if c.Kind == world.NodeRegistered && ageLimit(check.Judge, s.Group) > 0 {
			age, created := ageLimit(check.Judge, s.Group), c.Node.Created
			deadlines[s] = check.newDeadline(s.Group, setting(check.settings.Within, time.Hour), func() string {
				return fmt.Sprintf("%s has been past the maximum age of %s", s.Name, span(age))
			})
			deadlines[s].notBefore = func() time.Duration { return created + age }
		}
		if d := deadlines[s]; d != nil {
			aging := s.State.Registered && s.State.Exists && !s.State.Deleting && !s.Detached
			d.set(aging && check.tended(s.Group) && !check.optedOut(s) && !check.setAside(s))
			if !aging {
				delete(deadlines, s)
			}
		}
	})
}
