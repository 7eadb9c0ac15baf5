package checks

import (
	"testing"
	"time"
)

func TestInterruptionHandled(t *testing.T) {
	warned := func(then func(*past)) func(*past) {
		return func(p *past) {
			p.step(func() { p.NoticeReclaim(p.server(0)) })
			then(p)
		}
	}
	judgeAll(
		t,
		"interruption-handled",
		poolTrial("it drains", "held", 1, warned(func(p *past) { p.wait(time.Second); p.deleteClaim(0); p.mark(0) })),
		poolTrial(
			"it does not taint the node",
			"violated",
			1,
			warned(func(p *past) { p.deleteClaim(0); p.wait(2 * time.Minute) }),
		),
		poolTrial(
			"its poll is held up",
			"open",
			1,
			warned(func(p *past) { p.hit(late(5 * time.Minute)); p.wait(2 * time.Minute) }),
		),
		poolTrial(
			"the delay is over in time",
			"violated",
			1,
			warned(func(p *past) { p.hit(late(20 * time.Second)); p.wait(2 * time.Minute) }),
		),
	)
}
