package checks

import (
	"testing"
	"time"
)

func TestDeletionFinishes(t *testing.T) {
	deleted := func(then func(*past)) func(*past) {
		return func(p *past) {
			p.deleteClaim(3)
			then(p)
		}
	}
	judgeAll(
		t,
		"deletion-finishes",
		poolTrial("it ends the server and the claim", "held", 1, deleted(func(p *past) { p.wait(time.Second); p.finish(3) })),
		poolTrial("it leaves them", "violated", 1, deleted(func(p *past) { p.wait(11 * time.Minute) })),
		poolTrial(
			"a fault is in the way",
			"open",
			1,
			deleted(func(p *past) { p.disturb(p.g, time.Hour); p.wait(5 * time.Minute) }),
		),
		poolTrial(
			"it stays idle after the fault",
			"violated",
			1,
			deleted(func(p *past) { p.disturb(p.g, time.Hour); twoHours(p) }),
		),
		poolTrial(
			"it keeps the claim of a lost server",
			"violated",
			1,
			func(p *past) { p.step(func() { p.Destroy(p.server(3)) }); twoHours(p) },
		),
	)
}
