package checks

import (
	"fmt"
	"math"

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
	Scope: judge.EachProgram,
	Start: always(checkNoCrash),
}

func checkNoCrash(check *judge.Check) {
	allowed, exits := setting(check.Settings.Exits, math.MaxInt), 0
	check.On(func(c *judge.Change) {
		switch c.Kind {
		case world.Answered:
			check.Judged = true
		case world.Crashed:
			check.Report(judge.Violation{Message: "it crashed: " + c.Text, Stack: c.Stack, Excuse: c.ExitExcuse})
		case world.Exited:
			exits++
			v := judge.Violation{Message: "it exited: " + c.Text, Stack: c.Stack}
			switch {
			case c.ExitExcuse == "":
				v.Message = "it exited, though no fault was failing its calls: " + c.Text
			case exits > allowed:
				v.Message = fmt.Sprintf("it exited, with %s allowed: %s", prose.Plural(allowed, "exit"), c.Text)
			default:
				v.Excuse = c.ExitExcuse
			}
			check.Report(v)
		}
	})
}
