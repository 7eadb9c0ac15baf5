package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/world"
)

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
		trial{
			"a fault refuses it",
			"held",
			nil,
			tries(60, time.Minute, func(_ int, r *world.Request) { r.FailedByFault = true }),
		},
		trial{"a quota refuses it", "held", nil, tries(60, time.Minute, func(_ int, r *world.Request) { r.NoRoom = true })},
		trial{
			"some get through",
			"held",
			nil,
			tries(60, time.Minute, func(try int, r *world.Request) { r.Failed = try%20 > 0 }),
		},
		trial{"a call step asks", "idle", nil, tries(60, time.Minute, func(_ int, r *world.Request) { r.InCall = true })},
	)
}
