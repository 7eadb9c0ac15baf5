package checks

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var noWedge = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "no-wedge",
		Promise:  "The autoscaler does not keep sending a write that the cloud keeps refusing.",
		Settings: []string{"within"},
	},
	Start: always(checkNoWedge),
}

// A write is wedged once it has been refused wedgeTries times with no pause longer than wedgePause.
const (
	wedgeTries = 10
	wedgePause = 10 * time.Minute
)

// refusals is a run of one write that the cloud keeps refusing.
type refusals struct {
	first, last time.Duration
	// lag is for how long stale answers may have hidden why it is refused.
	lag      time.Duration
	tries    int
	reported bool
}

func checkNoWedge(check *judge.Check) {
	within := setting(check.Settings.Within, 30*time.Minute)
	runs := map[string]*refusals{}
	check.On(func(c *judge.Change) {
		r := c.Request
		if c.Kind != world.Answered || !r.Op.Write || !r.Op.Cloud || r.InCall {
			return
		}
		check.Judged = true
		write, now := r.Op.Name+" "+r.Summary, check.World.Now()
		// A retry is right while the refusal may pass: under a fault, or until a group's deletion is over.
		passing := r.FailedByFault || r.NoRoom ||
			slices.ContainsFunc(r.Groups, func(g *world.Group) bool { return g.Deleted && len(g.Servers) > 0 })
		if !r.Failed || passing {
			delete(runs, write)
			return
		}
		run := runs[write]
		if run == nil || now-run.last > wedgePause {
			run = &refusals{first: now}
			runs[write] = run
		}
		run.last, run.lag = now, max(run.lag, check.Lag())
		run.tries++
		if run.reported || run.tries < wedgeTries || now-run.first <= within+run.lag {
			return
		}
		run.reported = true
		var g *world.Group
		if len(r.Groups) > 0 {
			g = r.Groups[0]
		}
		check.Violate(g, "it has sent %s %s in %s, and been refused each time: %s",
			write, prose.Plural(run.tries, "time"), prose.Rounded(now-run.first), r.Outcome)
	})
}
