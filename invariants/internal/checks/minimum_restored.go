package checks

import (
	"fmt"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var minimumRestored = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "minimum-restored",
		Promise:  "An autoscaler that is meant to keep a group at its minimum raises a lower target in time.",
		Settings: []string{"within"},
	},
	NeedsLoop: true,
	Start:     always(checkMinimumRestored),
}

func checkMinimumRestored(check *judge.Check) {
	var short []*judge.Deadline
	check.On(func(c *judge.Change) {
		g := c.Group
		if c.Kind != world.GroupCreated || !check.Policy(g).KeepsMinimum && !check.Settings.On {
			return
		}
		within := setting(check.Settings.Within, max(timeToGrow(check.Policy(g)), 2*check.Policy(g).Backoff))
		short = append(short, check.NewDeadline(g, judge.Grow, within, func() string {
			return fmt.Sprintf("%s, at %d, has been below its minimum of %d", g.Name, g.Target, check.Bounds(g).Min)
		}))
	})
	check.OnChanged(func() {
		for _, d := range short {
			g := d.Group
			d.Set(check.Tends(g) && g.Target < check.Bounds(g).Min && check.MayGrow(g))
		}
	})
	check.AtEnd = func() { check.Off = len(short) == 0 }
}
