package judge

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// exitGrace is how long after a spoiled request an exit can be put down to it.
const exitGrace = time.Minute

func noCrash(check *check) {
	allowed, exits := setting(check.settings.Exits, math.MaxInt), 0
	var spoiled []*world.Request
	forget := func() {
		spoiled = slices.DeleteFunc(spoiled, func(r *world.Request) bool { return r.Ended < check.world.Now()-exitGrace })
	}
	check.on(func(c *world.Change) {
		switch c.Kind {
		case world.Answered:
			check.judged = true
			if c.Request.Spoiled {
				forget()
				spoiled = append(spoiled, c.Request)
			}
		case world.Crashed:
			check.report(Violation{Message: "it crashed: " + c.Text, Stack: c.Stack})
		case world.Exited:
			forget()
			exits++
			v := Violation{Message: "it exited: " + c.Text, Stack: c.Stack}
			switch {
			case len(spoiled) == 0:
				v.Message = "it exited, though no fault was failing its calls: " + c.Text
			case exits > allowed:
				v.Message = fmt.Sprintf("it exited, with %s allowed: %s", prose.Plural(allowed, "exit"), c.Text)
			default:
				v.Excuse = "a fault was failing " + spoiled[len(spoiled)-1].Op.Name
			}
			check.report(v)
		}
	})
}
