package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestWithinBounds(t *testing.T) {
	ask := func(n int) func(*past) { return func(p *past) { p.request(func() { p.Ask(p.g, n) }) } }
	lowerThenGlance := func(later time.Duration) func(*past) {
		return func(p *past) {
			p.read()
			p.step(func() { p.SetBounds(p.g, 1, 5) })
			p.wait(later)
			p.Show(p.Clients[0], p.g, world.Sight{Ever: true, Of: p.Now(), Boundless: true})
			ask(6)(p)
		}
	}
	judgeAll(
		t,
		"within-bounds",
		trial{"above the maximum, in vain", "violated", nil, ask(11)},
		trial{"at the maximum", "held", nil, ask(10)},
		trial{"below the minimum", "violated", nil, ask(0)},
		trial{"at the minimum", "held", nil, ask(1)},
		trial{
			"above its own maximum",
			"violated",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.Bounds = &autoscaler.Bounds{Min: 1, Max: 5} },
			ask(6),
		},
		trial{
			"towards bounds that it is outside",
			"held",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.Bounds = &autoscaler.Bounds{Min: 1, Max: 2} },
			ask(3),
		},
		trial{
			"a write to a bystander",
			"violated",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.Unmanaged = true },
			ask(5),
		},
		trial{
			"the maximum falls after the read",
			"excused",
			nil,
			func(p *past) { p.read(); p.step(func() { p.SetBounds(p.g, 1, 5) }); ask(6)(p) },
		},
		trial{"it falls between the read and one that leaves out the bounds", "excused", nil, lowerThenGlance(time.Second)},
		trial{
			"it falls, and for minutes it reads only what leaves them out",
			"violated",
			nil,
			lowerThenGlance(2 * time.Minute),
		},
		trial{"an operator shrinks it to the minimum after the read", "excused", nil, func(p *past) {
			p.read()
			p.step(func() { p.SetTarget(p.g, 1) })
			p.request(func() { p.AskBy(p.g, -1) })
		}},
		trial{"a difference that was too large anyway", "violated", nil, func(p *past) {
			p.read()
			p.step(func() { p.SetTarget(p.g, 3) })
			p.request(func() { p.AskBy(p.g, -4) })
		}},
		trial{
			"the maximum falls before the read",
			"violated",
			nil,
			func(p *past) { p.step(func() { p.SetBounds(p.g, 1, 5) }); p.read(); ask(6)(p) },
		},
	)
}
