package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestNoCrash(t *testing.T) {
	end := func(fault func(*world.Request), later time.Duration, kind world.Kind) func(*past) {
		return func(p *past) {
			p.hit(fault)
			p.wait(later)
			p.Emit(world.Change{Kind: kind})
		}
	}
	none := func(r *world.Request) { r.Fault = nil }
	event := func(r *world.Request) { failing(r); r.Advisory = true }
	judgeAll(t, "no-crash",
		trial{"it runs on", "held", nil, end(none, 0, world.StepFired)},
		trial{"it panics under a fault", "violated", nil, end(failing, 0, world.Crashed)},
		trial{"it exits unprovoked", "violated", nil, end(none, 0, world.Exited)},
		trial{"it exits under a fault", "excused", nil, end(failing, time.Minute, world.Exited)},
		trial{"it exits long after", "violated", nil, end(failing, 2*time.Minute, world.Exited)},
		trial{"a call was 10 ms late", "violated", nil, end(late(10*time.Millisecond), time.Second, world.Exited)},
		trial{"a call was 20 s late", "excused", nil, end(late(20*time.Second), 20*time.Second, world.Exited)},
		trial{"it could not write an event", "violated", nil, end(event, 0, world.Exited)},
		trial{"the fault hit an earlier life", "violated", nil, func(p *past) {
			end(failing, 0, world.Exited)(p)
			end(none, 10*time.Second, world.Exited)(p)
		}},
		trial{"no exit is allowed", "violated", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["no-crash"] = scenarios.InvariantSettings{Exits: new(0)}
		}, end(failing, 0, world.Exited)},
	)
}
