package invariants

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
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
