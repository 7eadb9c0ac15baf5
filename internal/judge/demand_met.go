package judge

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func demandMet(check *check) {
	type wait struct {
		workload *world.Workload
		*deadline
	}
	var waits []wait
	check.on(func(c *world.Change) {
		if c.Kind != world.GroupCreated {
			return
		}
		g, p := c.Group, check.policy(c.Group)
		for _, wl := range check.world.Workloads {
			// An autoscaler cannot aim at one zone of a group, so the pod must suit them all.
			if f := check.fit(wl, g); !f.everywhere || !f.holds || p.Covers != nil && !p.Covers(wl.Spec) {
				continue
			}
			within := setting(check.settings.Within, max(time.Hour, 2*p.ScaleUpDelay)+g.Spec.BootTime)
			d := check.newDeadline(g, within, func() string {
				return fmt.Sprintf("%s, at %d of at most %d, could grow for the pod %s (1 of %d waiting), which has been pending",
					g.Name, g.Target, check.bounds(g).Max, wl.Queue()[0].Name, wl.Pending)
			})
			d.notBefore = func() time.Duration {
				if len(wl.Queue()) == 0 {
					return 0
				}
				return wl.Queue()[0].Created
			}
			waits = append(waits, wait{wl, d})
		}
	})
	check.onChanged(func() {
		for _, w := range waits {
			wl, g := w.workload, w.group
			w.set(wl.Pending > 0 && check.tended(g) && g.Target < check.bounds(g).Max &&
				(wl.Spec.Spread == 0 || check.spreadAdmits(check.world.Spread(wl), g)))
		}
	})
}
