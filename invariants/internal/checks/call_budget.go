package checks

import (
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var callBudget = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "call-budget",
		Promise:  "The autoscaler makes no more calls of an operation than its budget allows.",
		Settings: []string{"op", "calls", "within"},
		Required: []string{"op", "calls", "within"},
	},
	Start: always(checkCallBudget),
}

func checkCallBudget(check *judge.Check) {
	s := check.Settings
	if s.Op == "" || s.Calls == nil || s.Within == nil {
		check.Off = true
		return
	}
	var calls []time.Duration
	check.On(func(c *judge.Change) {
		if c.Kind != world.Requested {
			return
		}
		check.Judged = true
		if !c.Request.Op.Matches(s.Op) {
			return
		}
		now := check.World.Now()
		for len(calls) > 0 && now-calls[0] >= *s.Within {
			calls = calls[1:]
		}
		calls = append(calls, now)
		if len(calls) > *s.Calls {
			check.Violate(nil, "it made %s of %s in %s; the budget is %d in %s",
				prose.Plural(len(calls), "call"), s.Op, prose.Rounded(now-calls[0]), *s.Calls, prose.Rounded(*s.Within))
			calls = nil
		}
	})
}
