package invariants

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var demandMet = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "demand-met",
		Promise:  "No pod stays pending for long while a group with room to grow could take it.",
		Settings: []string{"within"},
	},
	NeedsLoop: true,
	Start:     always(checkDemandMet),
}

func checkDemandMet(check *judge.Check) {
	type wait struct {
		workload *world.Workload
		*judge.Deadline
	}
	var waits []wait
	fits := newFits(check.World)
	check.On(func(c *judge.Change) {
		if c.Kind != world.GroupCreated {
			return
		}
		g, p := c.Group, check.Policy(c.Group)
		for _, wl := range check.World.Workloads {
			// An autoscaler cannot aim at one zone of a group, so the pod must suit them all.
			if f := fits.of(wl, g); !f.everywhere || !f.holds || p.Covers != nil && !p.Covers(wl.Spec) {
				continue
			}
			within := setting(check.Settings.Within, max(time.Hour, 2*p.ScaleUpDelay)+g.Spec.BootTime)
			d := check.NewDeadline(g, within, func() string {
				return fmt.Sprintf("%s, at %d of at most %d, could grow for the pod %s (1 of %d waiting), which has been pending",
					g.Name, g.Target, check.Bounds(g).Max, wl.Queue()[0].Name, wl.Pending)
			})
			d.NotBefore = func() time.Duration {
				if len(wl.Queue()) == 0 {
					return 0
				}
				return wl.Queue()[0].Created
			}
			waits = append(waits, wait{wl, d})
		}
	})
	check.OnChanged(func() {
		for _, w := range waits {
			wl, g := w.workload, w.Group
			w.Set(wl.Pending > 0 && check.Tends(g) && g.Target < check.Bounds(g).Max &&
				(wl.Spec.Spread == 0 || fits.spreadAdmits(check.World.Spread(wl), g)))
		}
	})
}
