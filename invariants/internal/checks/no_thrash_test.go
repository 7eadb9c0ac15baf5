package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/scenarios"
)

func TestNoThrash(t *testing.T) {
	swing := func(moves int, between func(*past)) func(*past) {
		return func(p *past) {
			for n := range moves {
				p.resize(5 - n%2)
				between(p)
			}
		}
	}
	soon := func(p *past) { p.wait(5 * time.Minute) }
	flap := func(p *past) {
		for n := range 3 {
			p.mark(n)
			p.unmark(n)
		}
	}
	countMarks := func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Invariants["no-thrash"] = scenarios.InvariantSettings{Marks: new(true), Turns: new(2)}
	}
	judgeAll(
		t,
		"no-thrash",
		trial{"five turns", "violated", nil, swing(6, soon)},
		trial{"four turns", "held", nil, swing(5, soon)},
		trial{"slow turns", "held", nil, swing(12, func(p *past) { p.wait(16 * time.Minute) })},
		trial{"new pods keep calling for a node", "held", nil, swing(12, func(p *past) { p.scale(9 - p.g.Target) })},
		trial{"demand changes, and always fits", "violated", nil, swing(12, func(p *past) { p.scale(p.g.Target - 3) })},
		trial{"a fault is in the way", "partial", nil, func(p *past) { p.stale(time.Hour); swing(12, soon)(p) }},
		trial{"a fault hits something else", "violated", nil, swing(12, func(p *past) {
			p.stale(time.Hour, "kube.configmaps.list")
			p.fails("kube.leases.get")
		})},
		trial{"marks come and go", "idle", nil, flap},
		trial{"marks count as moves", "violated", countMarks, flap},
		trial{"marked nodes go", "held", countMarks, func(p *past) {
			for n := range 3 {
				p.mark(n)
				p.remove(n)
				soon(p)
			}
		}},
		trial{"servers that steps destroyed are replaced one by one", "held", nil, func(p *past) {
			for n := range 4 {
				p.step(func() { p.Destroy(p.server(n)) })
			}
			for n := range 4 {
				p.remove(n)
				p.resize(4)
			}
		}},
		trial{
			"they are replaced newest first",
			"held",
			func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].Size = 8 },
			func(p *past) {
				for n := range 8 {
					p.step(func() { p.Destroy(p.server(n)) })
				}
				for n := range 8 {
					p.remove(7 - n)
					p.resize(8)
				}
			},
		},
		trial{"a destroyed server accounts for one shrink only", "violated", nil, func(p *past) {
			p.step(func() { p.Destroy(p.server(0)) })
			swing(8, soon)(p)
		}},
		trial{
			"it leaves destroyed servers be, and replaces sound ones",
			"violated",
			func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].Size = 8 },
			func(p *past) {
				for n := range 4 {
					p.step(func() { p.Destroy(p.server(n)) })
				}
				for n := range 4 {
					p.remove(4 + n)
					p.resize(8)
				}
			},
		},
		trial{"it keeps giving up on sound servers while they boot", "violated", nil, func(p *past) {
			for range 4 {
				p.resize(5)
				p.remove(p.launch().Index)
			}
		}},
		trial{
			"old nodes rotate",
			"idle",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.MaxNodeAge = time.Minute },
			func(p *past) {
				for n := range 4 {
					p.resize(5)
					p.launch()
					p.remove(n)
				}
			},
		},
	)
}
