package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
)

func TestCheaperAfter(t *testing.T) {
	onto := func(shape int, before func(*past)) func(*past) {
		return func(p *past) {
			before(p)
			p.choose(0, world.Underutilized)
			p.launchAs(shape)
		}
	}
	nothing := func(*past) {}
	readPrices := func(p *past) {
		p.Emit(world.Change{Kind: world.Answered, Request: &world.Request{Op: catalog.Op{Name: "cloud.prices", Cloud: true}}})
		p.wait(time.Hour)
	}
	raise := func(shape int) func(*past) {
		return func(p *past) {
			readPrices(p)
			p.step(func() { p.SetPrice(p.g, p.g.Shapes[shape], 9) })
			p.wait(time.Hour)
		}
	}
	judgeAll(
		t,
		"cheaper-after",
		poolTrial("a cheaper node", "held", 1, onto(cheap, nothing)),
		poolTrial("a dearer node", "violated", 1, onto(dear, nothing)),
		poolTrial("two nodes", "violated", 1, func(p *past) { onto(cheap, nothing)(p); p.launchAs(cheap) }),
		poolTrial(
			"a listing was once late",
			"violated",
			1,
			onto(dear, func(p *past) { readPrices(p); p.hit(late(time.Minute)) }),
		),
		poolTrial("the price has risen since it read it", "excused", 1, onto(cheap, raise(cheap))),
		poolTrial("it has read the new price", "violated", 1, onto(cheap, func(p *past) { raise(cheap)(p); readPrices(p) })),
		poolTrial("it was dearer at the old price too", "violated", 1, onto(dear, raise(dear))),
		poolTrial(
			"a fault has kept it from every price",
			"excused",
			1,
			onto(dear, func(p *past) { p.fails("cloud.prices") }),
		),
		poolTrial(
			"it had read them before the fault",
			"violated",
			1,
			onto(dear, func(p *past) { readPrices(p); p.fails("cloud.prices") }),
		),
	)
}
