package checks

import (
	"testing"
	"time"
)

func TestOnlyChosenVictims(t *testing.T) {
	stripCloudMark := func(later time.Duration) func(*past) {
		return func(p *past) {
			p.precondition = true
			p.read()
			p.mark(0)
			p.request(func() { p.SetCloudMark(p.server(0), true) })
			p.step(func() { p.SetCloudMark(p.server(0), false) })
			p.wait(later)
			p.resize(3)
			p.cloudRemoves(3)
		}
	}
	judgeAll(
		t,
		"only-chosen-victims",
		trial{
			"a step strips the cloud's mark at the last moment, and the taint stays",
			"excused",
			nil,
			stripCloudMark(time.Second),
		},
		trial{"it did that minutes ago", "violated", nil, stripCloudMark(2 * time.Minute)},
		trial{"the cloud picks another", "violated", nil, func(p *past) { p.mark(0); p.resize(3); p.cloudRemoves(3) }},
		trial{"the cloud picks the marked one", "held", nil, func(p *past) { p.mark(0); p.resize(3); p.cloudRemoves(0) }},
		trial{
			"the mark goes after the decrement",
			"held",
			nil,
			func(p *past) { p.mark(0); p.resize(3); p.unmark(0); p.cloudRemoves(0) },
		},
		trial{
			"the mark goes before the decrement",
			"violated",
			nil,
			func(p *past) { p.mark(1); p.unmark(1); p.resize(3); p.cloudRemoves(1) },
		},
		trial{"the mark comes after the decrement", "held", nil, func(p *past) { p.resize(3); p.mark(0); p.cloudRemoves(0) }},
		trial{"it was chosen at an earlier decrement, which is settled", "violated", nil, func(p *past) {
			p.mark(1)
			p.remove(0)
			p.unmark(1)
			p.resize(2)
			p.cloudRemoves(1)
		}},
		trial{"a named server", "held", nil, func(p *past) { p.remove(2) }},
		trial{
			"a server that is not working",
			"held",
			nil,
			func(p *past) { p.PowerOff(p.server(3)); p.resize(3); p.cloudRemoves(3) },
		},
		trial{
			"a server in a call that has ended",
			"held",
			nil,
			func(p *past) { end := p.BeginCall(p.server(0)); p.resize(3); end(); p.cloudRemoves(0) },
		},
		trial{
			"an operator's victim",
			"idle",
			nil,
			func(p *past) { p.step(func() { p.SetTarget(p.g, 3) }); p.cloudRemoves(3) },
		},
		trial{"an operator shrinks it at the same time", "held", nil, func(p *past) {
			p.step(func() { p.SetTarget(p.g, 3) })
			p.mark(0)
			p.resize(2)
			p.cloudRemoves(0)
			p.cloudRemoves(3)
		}},
		trial{"an operator raises it after the read", "excused", quickBoot, func(p *past) {
			p.read()
			operatorRaises(p)
			p.wait(5 * time.Second)
			p.resize(4)
			p.read()
			p.cloudRemoves(0)
		}},
		trial{"an unrelated step excuses nothing", "violated", nil, func(p *past) {
			p.read()
			p.step(func() { p.Destroy(p.server(0)) })
			p.resize(3)
			p.cloudRemoves(3)
		}},
	)
}
