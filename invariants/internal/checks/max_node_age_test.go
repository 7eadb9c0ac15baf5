package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/scenarios"
)

func TestMaxNodeAge(t *testing.T) {
	limit := func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.MaxNodeAge = 2 * time.Hour }
	judgeAll(t, "max-node-age",
		trial{"no age is set", "off", nil, twoHours},
		trial{"young nodes", "idle", limit, func(p *past) { p.wait(30 * time.Minute) }},
		trial{"an old node stays", "violated", limit, func(p *past) { p.wait(121 * time.Minute) }},
		trial{"the scenario sets the age", "violated", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["max-node-age"] = scenarios.InvariantSettings{Age: new(time.Hour)}
		}, twoHours},
		trial{"an operator has cordoned the old nodes", "idle", limit, func(p *past) {
			for n := range 4 {
				p.cordon(n)
			}
			p.wait(4 * time.Hour)
		}},
		trial{"old nodes go in time", "held", limit, func(p *past) {
			p.wait(119 * time.Minute)
			for n := range 4 {
				p.remove(n)
			}
			twoHours(p)
		}},
	)
}
