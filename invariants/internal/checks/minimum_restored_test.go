package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/scenarios"
)

func TestMinimumRestored(t *testing.T) {
	keeps := func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.KeepsMinimum = true }
	raiseMinimum := func(then func(*past)) func(*past) {
		return func(p *past) {
			p.step(func() { p.SetBounds(p.g, 6, 10) })
			then(p)
		}
	}
	judgeAll(t, "minimum-restored",
		trial{"it is not meant to", "off", nil, raiseMinimum(twoHours)},
		trial{"above the minimum", "idle", keeps, twoHours},
		trial{"left below it", "violated", keeps, raiseMinimum(twoHours)},
		trial{"raised in time", "held", keeps, raiseMinimum(func(p *past) {
			p.wait(59 * time.Minute)
			p.resize(6)
			twoHours(p)
		})},
		trial{"under a fault", "open", keeps, raiseMinimum(func(p *past) { p.disturb(p.g, 2*time.Hour) })},
	)
}
