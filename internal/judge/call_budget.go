package judge

import (
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

func callBudget(check *check) {
	s := check.settings
	if s.Op == "" || s.Calls == nil || s.Within == nil {
		check.off = true
		return
	}
	var calls []time.Duration
	check.on(func(c *world.Change) {
		if c.Kind != world.Requested {
			return
		}
		check.judged = true
		if !c.Request.Op.Matches(s.Op) {
			return
		}
		now := check.world.Now()
		for len(calls) > 0 && now-calls[0] >= *s.Within {
			calls = calls[1:]
		}
		if calls = append(calls, now); len(calls) > *s.Calls {
			check.violate(nil, "", "it made %s of %s in %s; the budget is %d in %s",
				prose.Plural(len(calls), "call"), s.Op, span(now-calls[0]), *s.Calls, span(*s.Within))
			calls = nil
		}
	})
}
