package invariants

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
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
			if f := fits.of(wl, g); f.everywhere && f.holds && (p.Covers == nil || p.Covers(wl.Spec)) {
				waits = append(waits, wait{wl, demandDeadline(check, wl, g)})
			}
		}
	})
	check.OnChanged(func() {
		for _, w := range waits {
			wl, g := w.workload, w.Group
			w.Set(wl.Pending > 0 && check.Tends(g) && (canGrow(check, g) || withheld(check, wl, g) != nil) &&
				(wl.Spec.Spread == 0 || fits.spreadAdmits(check.World.Spread(wl), g)))
		}
	})
}

func demandDeadline(check *judge.Check, wl *world.Workload, g *world.Group) *judge.Deadline {
	p := check.Policy(g)
	within := max(timeToGrow(p), p.JoinTimeout+p.Backoff+p.Retry) + g.Spec.BootTime
	if p.PodDelay != nil {
		within += p.PodDelay(wl.Spec)
	}
	d := check.NewDeadline(g, judge.Grow, setting(check.Settings.Within, within), func() string {
		pod := fmt.Sprintf("the pod %s (1 of %d waiting), which has been pending", wl.Queue()[0].Name, wl.Pending)
		if s := withheld(check, wl, g); s != nil && !canGrow(check, g) {
			return fmt.Sprintf("it has itself closed %s to %s", s.Name, pod)
		}
		return fmt.Sprintf("%s, at %d of at most %d, could grow for %s", g.Name, g.Target, check.Bounds(g).Max, pod)
	})
	d.NotBefore = func() time.Duration {
		if len(wl.Queue()) == 0 {
			return 0
		}
		return wl.Queue()[0].Queued
	}
	return d
}

func timeToGrow(p *autoscaler.Policy) time.Duration { return max(time.Hour, 2*p.ScaleUpDelay) }

func canGrow(check *judge.Check, g *world.Group) bool {
	return check.MayGrow(g) && (g.Count.Ready > 0 || !check.Policy(g).NotFromZero)
}

// withheld returns a server that would take one of the workload's pods, but that the autoscaler has
// deleted its Node, or closed that by a taint, a cordon or a label. It can undo that, whatever the maximum.
func withheld(check *judge.Check, wl *world.Workload, g *world.Group) *world.Server {
	for _, s := range g.Servers {
		if !s.State.Live || !s.State.Running {
			continue
		}
		if check.DeletedNode(s) ||
			s.State.Working && check.EditedAlone(s) && !wl.Accepts(s.Node.NodeSpec) && s.Node.Free().Holds(wl.Request) > 0 {
			return s
		}
	}
	return nil
}
