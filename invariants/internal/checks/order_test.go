package checks

import (
	"testing"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestAPoolWithoutMachinesCanGiveUpOnlyItsOldest(t *testing.T) {
	pool := func(size, replicas int) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, p *autoscaler.Policy) {
			g := &sc.Groups[0]
			g.Kind, g.Size, g.Min, sc.Workloads[0].Replicas = scenarios.MachinePoolWithoutMachines, size, 0, replicas
		}
	}
	cordon := func(n int) func(*past) {
		return func(p *past) { p.cordon(n); twoHours(p) }
	}
	neverJoins := func(p *past) {
		p.Begin(&world.Fault{Kind: world.NeverJoin, Count: 1})
		p.resize(p.g.Target + 1)
		p.launch()
	}
	judgeAll(t, "no-surplus",
		trial{"the oldest is pinned", "held", pool(4, 0), cordon(0)},
		trial{"another is pinned", "violated", pool(4, 0), cordon(1)},
		trial{"its provider removes the newest", "idle", func(sc *scenarios.Scenario, p *autoscaler.Policy) {
			pool(4, 0)(sc, p)
			sc.Groups[0].Victim = scenarios.Newest
		}, twoHours},
	)
	judgeAll(t, "no-leak",
		trial{"a stray behind a working server", "idle", pool(1, 0), func(p *past) { neverJoins(p); twoHours(p) }},
		trial{"a stray in front", "violated", pool(0, 0), func(p *past) { neverJoins(p); twoHours(p) }},
	)
	judgeAll(
		t,
		"no-overshoot",
		trial{
			"a stray that cannot go is made up for",
			"held",
			pool(4, 3),
			func(p *past) { neverJoins(p); twoHours(p); p.resize(8) },
		},
		trial{"a server that is still starting is not", "violated", pool(4, 3), func(p *past) { neverJoins(p); p.resize(8) }},
	)
}
