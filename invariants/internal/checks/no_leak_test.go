package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestNoLeak(t *testing.T) {
	neverJoins := func(p *past) { p.Begin(&world.Fault{Kind: world.NeverJoin, Count: 1}); p.resize(5); p.launch() }
	minimum := func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].Min = 5 }
	judgeAll(
		t,
		"no-leak",
		trial{"a server never joins", "violated", nil, func(p *past) { neverJoins(p); twoHours(p) }},
		trial{
			"it is removed",
			"held",
			nil,
			func(p *past) { neverJoins(p); p.wait(20 * time.Minute); p.remove(4); twoHours(p) },
		},
		trial{"a server joins", "held", nil, func(p *past) { p.resize(5); p.launch(); twoHours(p) }},
		trial{"the group is at its minimum", "idle", minimum, func(p *past) { neverJoins(p); twoHours(p) }},
		trial{
			"a server is in no group",
			"violated",
			minimum,
			func(p *past) { p.request(func() { p.LaunchOutside(p.g, "a", identity(p.g)) }); twoHours(p) },
		},
		trial{"an operator's server", "idle", nil, func(p *past) {
			p.Begin(&world.Fault{Kind: world.NeverJoin, Count: 1})
			operatorRaises(p)
			twoHours(p)
		}},
	)
}
