package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

func cores(least, most int) func(*scenarios.Scenario, *autoscaler.Policy) {
	return func(sc *scenarios.Scenario, p *autoscaler.Policy) {
		sc.Groups = append(sc.Groups, scenariofile.DefaultGroup("other", 1))
		perNode := func(n autoscaler.NodeSize) float64 { return float64(n.CPU) / 1000 }
		p.Limits = []autoscaler.Limit{{Unit: "cores", Range: catalog.Range{Min: least, Max: most}, PerNode: perNode}}
	}
}

// The cluster starts with five nodes of four cores.
func TestClusterLimits(t *testing.T) {
	operatorGrowsOther := func(before time.Duration) func(*past) {
		return func(p *past) {
			p.step(func() { p.SetTarget(p.Groups[1], 2) })
			p.wait(before)
			p.resize(5)
		}
	}
	judgeAll(
		t,
		"within-bounds",
		trial{"it grows to the limit", "held", cores(0, 24), func(p *past) { p.resize(5) }},
		trial{"it grows past the limit", "violated", cores(0, 24), func(p *past) { p.resize(6) }},
		trial{
			"it forgets a server that boots",
			"violated",
			cores(0, 24),
			func(p *past) { p.resize(5); p.launch(); p.resize(6) },
		},
		trial{"an operator has just grown another group", "excused", cores(0, 24), operatorGrowsOther(time.Second)},
		trial{"an operator did so long ago", "violated", cores(0, 24), operatorGrowsOther(time.Hour)},
		trial{"it shrinks to the limit", "held", cores(16, 99), func(p *past) { p.remove(0) }},
		trial{"it shrinks past the limit", "violated", cores(16, 99), func(p *past) { p.remove(0); p.remove(1) }},
		trial{"it removes a dead server", "idle", cores(20, 99), func(p *past) {
			p.step(func() { p.PowerOff(p.server(0)) })
			p.remove(0)
		}},
	)
}

func TestALimitExcusesOnlyWhatItForbids(t *testing.T) {
	waiting := func(most int) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, p *autoscaler.Policy) {
			cores(0, most)(sc, p)
			sc.Workloads[0].Replicas = 6
		}
	}
	judgeAll(t, "demand-met",
		trial{"the cluster is at its limit", "idle", waiting(23), twoHours},
		trial{"the limit has room", "violated", waiting(24), twoHours},
	)
	judgeAll(t, "no-surplus",
		trial{"the cluster is at its limit", "idle", cores(17, 99), twoHours},
		trial{"the limit has room", "violated", cores(16, 99), twoHours},
	)
}
