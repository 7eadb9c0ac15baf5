package judge

import (
	"slices"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// A write is wedged once it has been refused wedgeTries times with no pause longer than wedgePause.
const (
	wedgeTries = 10
	wedgePause = 10 * time.Minute
)

// refusals is a run of one write that the cloud keeps refusing.
type refusals struct {
	first, last time.Duration
	tries       int
	reported    bool
}

func noWedge(check *check) {
	within := setting(check.settings.Within, 30*time.Minute)
	runs := map[string]*refusals{}
	check.on(func(c *world.Change) {
		r := c.Request
		if c.Kind != world.Answered || !r.Op.Write || !r.Op.Cloud || r.InCall {
			return
		}
		check.judged = true
		write, now := r.Op.Name+" "+r.Summary, check.world.Now()
		// A retry is right while the refusal may pass: under a fault, or until a group's deletion is over.
		passing := r.Spoiled || check.setup.Lag() > 0 ||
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
		run.last = now
		if run.tries++; run.reported || run.tries < wedgeTries || now-run.first <= within {
			return
		}
		run.reported = true
		var g *world.Group
		if len(r.Groups) > 0 {
			g = r.Groups[0]
		}
		check.violate(g, "", "it has sent %s %s in %s, and been refused each time: %s",
			write, prose.Plural(run.tries, "time"), span(now-run.first), r.Outcome)
	})
}
