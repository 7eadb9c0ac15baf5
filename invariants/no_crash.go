package invariants

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var noCrash = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "no-crash",
		Promise:  "The autoscaler never crashes, and exits only while a fault fails its calls.",
		Settings: []string{"exits"},
	},
	Start: always(checkNoCrash),
}

// exitGrace is how long after a faulted request an exit can be put down to it.
const exitGrace = time.Minute

func checkNoCrash(check *judge.Check) {
	allowed, exits := setting(check.Settings.Exits, math.MaxInt), 0
	var faulted []*world.Request
	forget := func() {
		faulted = slices.DeleteFunc(faulted, func(r *world.Request) bool { return r.Ended < check.World.Now()-exitGrace })
	}
	check.On(func(c *judge.Change) {
		switch c.Kind {
		case world.Answered:
			check.Judged = true
			if c.Request.Faulted {
				forget()
				faulted = append(faulted, c.Request)
			}
		case world.Crashed:
			check.Report(judge.Violation{Message: "it crashed: " + c.Text, Stack: c.Stack})
		case world.Exited:
			forget()
			exits++
			v := judge.Violation{Message: "it exited: " + c.Text, Stack: c.Stack}
			switch {
			case len(faulted) == 0:
				v.Message = "it exited, though no fault was failing its calls: " + c.Text
			case exits > allowed:
				v.Message = fmt.Sprintf("it exited, with %s allowed: %s", prose.Plural(allowed, "exit"), c.Text)
			default:
				v.Excuse = "a fault was failing " + faulted[len(faulted)-1].Op.Name
			}
			check.Report(v)
		}
	})
}
