package invariants

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestNoCrash(t *testing.T) {
	end := func(faulted bool, later time.Duration, kind world.Kind) func(*past) {
		return func(p *past) {
			p.Emit(world.Change{Kind: world.Answered, Request: &world.Request{Faulted: faulted}})
			p.wait(later)
			p.Emit(world.Change{Kind: kind})
		}
	}
	judgeAll(t, "no-crash",
		trial{"it runs on", "held", nil, end(false, 0, world.StepFired)},
		trial{"it panics under a fault", "violated", nil, end(true, 0, world.Crashed)},
		trial{"it exits unprovoked", "violated", nil, end(false, 0, world.Exited)},
		trial{"it exits under a fault", "excused", nil, end(true, time.Minute, world.Exited)},
		trial{"it exits long after", "violated", nil, end(true, 2*time.Minute, world.Exited)},
		trial{"no exit is allowed", "violated", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["no-crash"] = scenarios.InvariantSettings{Exits: new(0)}
		}, end(true, 0, world.Exited)},
	)
}

func TestGroupsDiscovered(t *testing.T) {
	judgeAll(t, "groups-discovered",
		trial{"it never asks", "violated", nil, func(p *past) { p.wait(11 * time.Minute) }},
		trial{"a listing shows it", "held", nil, func(p *past) { p.read(); twoHours(p) }},
		trial{"it asks by name", "held", nil, func(p *past) { p.request(func() {}); twoHours(p) }},
		trial{"reading a node is not enough", "violated", nil, func(p *past) {
			p.Emit(
				world.Change{
					Kind:    world.Requested,
					Request: &world.Request{Op: catalog.Op{Name: "kube.nodes.get"}, Groups: p.Groups},
				},
			)
			twoHours(p)
		}},
		trial{"a bystander", "idle", func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.Unmanaged = true }, twoHours},
		trial{"it is switched off", "off", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["groups-discovered"] = scenarios.InvariantSettings{Off: true}
		}, twoHours},
	)
}

func TestCallBudget(t *testing.T) {
	budget := func(op string) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["call-budget"] = scenarios.InvariantSettings{Op: op, Calls: new(3), Within: new(time.Minute)}
		}
	}
	every := func(d time.Duration) func(*past) {
		return func(p *past) {
			for range 10 {
				p.request(func() {})
				p.wait(d)
			}
		}
	}
	judgeAll(t, "call-budget",
		trial{"no budget", "off", nil, every(0)},
		trial{"over it", "violated", budget("cloud.write"), every(19 * time.Second)},
		trial{"right on it", "held", budget("cloud.write"), every(20 * time.Second)},
		trial{"another operation", "held", budget("cloud.read"), every(0)},
	)
}

func TestNoWedge(t *testing.T) {
	tries := func(n int, every time.Duration, edit func(try int, r *world.Request)) func(*past) {
		return func(p *past) {
			for try := range n {
				r := p.request(func() {})
				r.Failed = true
				edit(try, r)
				p.Emit(world.Change{Kind: world.Answered, Request: r})
				p.wait(every)
			}
		}
	}
	same := func(int, *world.Request) {}
	judgeAll(
		t,
		"no-wedge",
		trial{"the same refusal for ever", "violated", nil, tries(32, time.Minute, same)},
		trial{"it gives up", "held", nil, tries(31, time.Minute, same)},
		trial{"it backs off", "held", nil, tries(30, 11*time.Minute, same)},
		trial{"a few tries", "held", nil, tries(9, 9*time.Minute, same)},
		trial{"a fault refuses it", "held", nil, tries(60, time.Minute, func(_ int, r *world.Request) { r.Faulted = true })},
		trial{
			"some get through",
			"held",
			nil,
			tries(60, time.Minute, func(try int, r *world.Request) { r.Failed = try%20 > 0 }),
		},
		trial{"a call step asks", "idle", nil, tries(60, time.Minute, func(_ int, r *world.Request) { r.InCall = true })},
	)
}
