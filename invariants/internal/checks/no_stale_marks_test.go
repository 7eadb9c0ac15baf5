package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestNoStaleMarks(t *testing.T) {
	softly := func(p *past) {
		p.taint(0, "DeletionCandidateOfClusterAutoscaler", world.PreferNoSchedule)
		p.wait(time.Hour)
	}
	forget := func(p *past) { p.mark(0); p.wait(21 * time.Minute) }
	budgeted := func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Workloads[0].Replicas, sc.Workloads[0].MinAvailable = 1, &scenarios.Amount{Value: 1}
	}
	judgeAll(
		t,
		"no-stale-marks",
		trial{"a mark stays", "violated", nil, forget},
		trial{
			"a mark within the configured grace",
			"open",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.MarkGrace = 5 * time.Minute },
			forget,
		},
		trial{
			"a mark goes right on time",
			"held",
			nil,
			func(p *past) { p.mark(0); p.wait(20 * time.Minute); p.unmark(0); p.wait(time.Hour) },
		},
		trial{
			"a deletion is held",
			"held",
			nil,
			func(p *past) { p.mark(0); p.BeginDelete(p.server(0), world.Removal{}); p.wait(time.Hour) },
		},
		trial{"the node opted out", "held", func(_ *scenarios.Scenario, p *autoscaler.Policy) {
			p.OptedOut = func(map[string]string) bool { return true }
		}, forget},
		trial{"a budget keeps refusing its evictions", "held", budgeted, func(p *past) {
			p.mark(0)
			for range 20 {
				p.wait(5 * time.Minute)
				p.request(func() { p.Evict(p.server(0).Node.Pods[0], 0) })
			}
			p.unmark(0)
		}},
		trial{"it does not even try to evict under a budget", "violated", budgeted, forget},
		trial{
			"an operator cordons the node",
			"held",
			nil,
			func(p *past) { p.mark(0); p.wait(time.Minute); p.cordon(0); twoHours(p) },
		},
		trial{"it cordons the node itself", "violated", nil, func(p *past) { p.mark(0); cordonsItself(p, 0); twoHours(p) }},
		trial{
			"a cordon does not disarm a Machine's mark",
			"violated",
			nil,
			func(p *past) { p.markMachine(0, true); p.cordon(0); twoHours(p) },
		},
		trial{
			"someone else's mark",
			"idle",
			nil,
			func(p *past) { p.step(func() { p.SetCloudMark(p.server(0), true) }); p.wait(time.Hour) },
		},
		trial{"a soft taint", "idle", nil, softly},
		trial{"a soft taint that counts", "violated", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["no-stale-marks"] = scenarios.InvariantSettings{Soft: new(true)}
		}, softly},
	)
}
