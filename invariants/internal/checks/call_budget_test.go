package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/scenarios"
)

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
