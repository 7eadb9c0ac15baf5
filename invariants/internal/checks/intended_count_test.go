package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func TestIntendedCount(t *testing.T) {
	judgeAll(
		t,
		"intended-count",
		trial{"nothing is lowered", "idle", nil, func(p *past) { p.resize(5) }},
		trial{"a decrement with nobody chosen", "violated", nil, func(p *past) { p.resize(3) }},
		trial{
			"a mark that comes after the decrement",
			"violated",
			nil,
			func(p *past) { p.resize(3); p.mark(0); p.cloudRemoves(0) },
		},
		trial{"a decrement for a marked server", "held", nil, func(p *past) { p.mark(0); p.resize(3) }},
		trial{"a soft taint chooses nobody", "violated", nil, func(p *past) {
			p.taint(0, "DeletionCandidateOfClusterAutoscaler", world.PreferNoSchedule)
			p.resize(3)
		}},
		trial{"two decrements for one mark", "violated", nil, func(p *past) { p.mark(0); p.resize(3); p.resize(2) }},
		trial{
			"a second decrement while it is being deleted",
			"violated",
			nil,
			func(p *past) { p.mark(0); p.resize(3); p.cloudRemoves(0); p.resize(2) },
		},
		trial{"two decrements for two marks", "held", nil, func(p *past) { p.mark(0); p.resize(3); p.mark(1); p.resize(2) }},
		trial{"an unfilled slot is given up", "held", nil, func(p *past) { p.resize(6); p.resize(4) }},
		trial{"more than the unfilled slots", "violated", nil, func(p *past) { p.resize(6); p.resize(3) }},
		trial{"a dead member is given up", "held", nil, func(p *past) { p.Destroy(p.server(0)); p.resize(3) }},
		trial{
			"the same dead member twice",
			"violated",
			nil,
			func(p *past) { p.Destroy(p.server(0)); p.resize(3); p.cloudRemoves(3); p.resize(2) },
		},
		trial{
			"a dead member after an unrelated removal",
			"held",
			nil,
			func(p *past) { p.Destroy(p.server(0)); p.remove(1); p.remove(0) },
		},
		trial{
			"a decrement taken back and made again",
			"held",
			nil,
			func(p *past) { p.mark(0); p.resize(3); p.resize(4); p.resize(3) },
		},
		trial{"an operator's decrement", "idle", nil, func(p *past) { p.step(func() { p.SetTarget(p.g, 1) }) }},
		trial{
			"an operator raises it after the read",
			"excused",
			quickBoot,
			func(p *past) { p.read(); operatorRaises(p); p.wait(5 * time.Second); p.resize(4) },
		},
		trial{"the same with a precondition on offer", "violated", quickBoot, func(p *past) {
			p.precondition = true
			p.read()
			operatorRaises(p)
			p.wait(5 * time.Second)
			p.resize(4)
		}},
		trial{
			"a step takes the mark, which no precondition covers",
			"excused",
			nil,
			func(p *past) { stealMark(p); p.resize(3) },
		},
		trial{
			"a step took the mark long before",
			"violated",
			nil,
			func(p *past) { stealMark(p); p.wait(2 * time.Minute); p.resize(3) },
		},
		trial{
			"an operator raises it after an old read",
			"violated",
			quickBoot,
			func(p *past) { p.read(); operatorRaises(p); p.wait(2 * time.Minute); p.resize(4) },
		},
		trial{
			"the same after a fresh read",
			"violated",
			quickBoot,
			func(p *past) { operatorRaises(p); p.read(); p.resize(4) },
		},
		trial{
			"a launch that lands excuses nothing",
			"violated",
			quickBoot,
			func(p *past) { p.resize(5); p.read(); p.launch(); p.wait(5 * time.Second); p.resize(4) },
		},
		trial{"a launch hidden by a stale read", "excused", staleReads, func(p *past) {
			p.resize(5)
			p.wait(time.Minute)
			p.launch()
			p.wait(5 * time.Minute)
			p.stale(10 * time.Minute)
			p.Show(p.Clients[0], p.g, world.Sight{Ever: true, Of: time.Second, Stale: true})
			p.resize(4)
		}},
	)
}
