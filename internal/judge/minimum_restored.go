package judge

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func minimumRestored(check *check) {
	var short []*deadline
	check.on(func(c *world.Change) {
		g := c.Group
		if c.Kind != world.GroupCreated || !check.policy(g).KeepsMinimum {
			return
		}
		within := setting(check.settings.Within, max(time.Hour, 2*check.policy(g).ScaleUpDelay))
		short = append(short, check.newDeadline(g, within, func() string {
			return fmt.Sprintf("%s, at %d, has been below its minimum of %d", g.Name, g.Target, check.bounds(g).Min)
		}))
	})
	check.onChanged(func() {
		for _, d := range short {
			bounds := check.bounds(d.group)
			d.set(check.tended(d.group) && d.group.Target < min(bounds.Min, bounds.Max))
		}
	})
	check.atEnd = func() { check.off = len(short) == 0 }
}
