package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func staleReads(sc *scenarios.Scenario, _ *autoscaler.Policy) {
	sc.Timeline = []scenarios.Step{{StaleReads: &scenarios.StaleReads{Lag: 10 * time.Minute}}}
}

// guarded plays a history on a cloud whose writes can carry a precondition.
func guarded(act func(*past)) func(*past) {
	return func(p *past) {
		p.precondition = true
		p.read()
		act(p)
	}
}

func (p *past) markMachine(n int, marked bool) {
	p.request(func() { p.SetCloudMark(p.server(n), marked) })
}

func (p *past) stripMachine(n int) { p.step(func() { p.SetCloudMark(p.server(n), false) }) }

func (p *past) deleteMachine(n int) { p.step(func() { p.BeginDelete(p.server(n), world.Removal{}) }) }

func (p *past) operatorResizes(target int) { p.step(func() { p.SetTarget(p.g, target) }) }

func (p *past) resizeBy(delta int) {
	p.request(func() {
		p.AskBy(p.g, delta)
		p.SetTarget(p.g, p.g.Target+delta)
	})
}

func TestAStepExcusesOnlyWhatItChanged(t *testing.T) {
	twice := guarded(func(p *past) {
		p.mark(0)
		p.cordon(0)
		p.resize(3)
		p.cloudRemoves(0)
		p.resize(2)
		p.cloudRemoves(3)
	})
	replaceAndLower := func(p *past) {
		p.launch()
		p.wait(5 * time.Second)
		p.resize(3)
		p.cloudRemoves(3)
	}
	for _, invariant := range []string{"intended-count", "only-chosen-victims"} {
		t.Run(invariant, func(t *testing.T) {
			judgeAll(
				t,
				invariant,
				trial{"a step cordons a victim that it then removes twice", "violated", nil, twice},
				trial{"a step cordons a victim that it then unmarks", "violated", nil, guarded(func(p *past) {
					p.mark(0)
					p.cordon(0)
					p.unmark(0)
					p.resize(3)
					p.cloudRemoves(3)
				})},
				trial{"a step deletes the Machine that it has marked", "excused", quickBoot, guarded(func(p *past) {
					p.markMachine(0, true)
					p.deleteMachine(0)
					replaceAndLower(p)
				})},
				trial{"it marks a Machine that a step has deleted", "violated", quickBoot, guarded(func(p *past) {
					p.mark(0)
					p.deleteMachine(0)
					p.markMachine(0, true)
					replaceAndLower(p)
				})},
				trial{
					"an operator's decrement, which a precondition covers, takes its victim",
					"violated",
					nil,
					guarded(func(p *past) {
						p.markMachine(0, true)
						p.operatorResizes(3)
						p.cloudRemoves(0)
						p.resize(2)
						p.cloudRemoves(3)
					}),
				},
			)
		})
	}
}

func TestALostVictimExcusesOneRemoval(t *testing.T) {
	// Two nodes are tainted, and the cloud removes two others.
	twoWrong := func(machines ...int) func(*past) {
		return guarded(func(p *past) {
			p.mark(0)
			p.mark(1)
			for _, n := range machines {
				p.markMachine(n, true)
				p.stripMachine(n)
			}
			p.resize(2)
			p.cloudRemoves(2)
			p.cloudRemoves(3)
		})
	}
	inACall := func(step func(*past, int)) func(*past) {
		return guarded(func(p *past) {
			end := p.BeginCall(p.server(0))
			step(p, 0)
			p.resize(3)
			end()
			p.cloudRemoves(3)
		})
	}
	afterARaise := func(by int) func(*past) {
		return func(p *past) {
			p.mark(0)
			p.read()
			p.operatorResizes(4 + by)
			for range by {
				p.launch()
			}
			p.wait(5 * time.Second)
			p.resize(3)
			for n := range by + 1 {
				p.cloudRemoves(n + 1)
			}
		}
	}
	judgeAll(
		t,
		"only-chosen-victims",
		trial{"a step strips both Machines", "excused", nil, twoWrong(0, 1)},
		trial{"it never marked the second", "violated", nil, twoWrong(0)},
		trial{"it marks the Machine again, and unmarks it too soon", "violated", nil, guarded(func(p *past) {
			p.mark(0)
			p.markMachine(0, true)
			p.stripMachine(0)
			p.markMachine(0, true)
			p.resize(3)
			p.markMachine(0, false)
			p.cloudRemoves(3)
		})},
		trial{"a step revives two servers that it gave up, and they go", "excused", nil, guarded(func(p *past) {
			silences := []*world.Fault{
				{Kind: world.SilentKubelet, Server: p.server(0)},
				{Kind: world.SilentKubelet, Server: p.server(1)},
			}
			p.step(func() { p.Begin(silences[0]); p.Begin(silences[1]) })
			p.wait(5 * time.Minute)
			p.step(func() { p.End(silences[0]); p.End(silences[1]) })
			p.resize(2)
			p.cloudRemoves(1)
			p.cloudRemoves(0)
		})},
		trial{"a stalled cloud meets two decrements, and a step spoiled the first", "excused", nil, guarded(func(p *past) {
			p.markMachine(0, true)
			p.stripMachine(0)
			p.resize(3)
			p.wait(5 * time.Minute)
			p.markMachine(1, true)
			p.resize(2)
			p.cloudRemoves(1)
			p.cloudRemoves(3)
		})},
		trial{
			"a step deletes the node of a call, which ends before the cloud acts",
			"excused",
			nil,
			inACall((*past).deleteMachine),
		},
		trial{"the step only cordons it", "violated", nil, inACall((*past).cordon)},
		trial{"an unseen raise by one, and two wrong victims", "violated", quickBoot, afterARaise(1)},
		trial{"stale reads, and one request takes its victim and another", "violated", staleReads, func(p *past) {
			p.mark(0)
			p.mark(1)
			p.wait(5 * time.Minute)
			p.read()
			p.stale(time.Minute)
			p.resize(2)
			p.cloudRemoves(0)
			p.cloudRemoves(3)
		}},
		trial{"stale reads hide that its victim has gone", "excused", staleReads, func(p *past) {
			p.mark(0)
			p.wait(5 * time.Minute)
			p.remove(0)
			p.read()
			p.stale(time.Minute)
			p.resize(2)
			p.cloudRemoves(3)
		}},
	)
}

func TestADecrementIsJudgedByTheDifferenceThatItAskedFor(t *testing.T) {
	afterAShrink := func(by int) func(*past) {
		return func(p *past) {
			p.mark(0)
			p.read()
			p.operatorResizes(3)
			p.cloudRemoves(0)
			p.resizeBy(by)
		}
	}
	afterARaise := func(lower func(*past)) func(*past) {
		return func(p *past) {
			p.read()
			operatorRaises(p)
			p.wait(5 * time.Second)
			lower(p)
			p.cloudRemoves(0)
		}
	}
	judgeAll(t, "intended-count",
		trial{"an operator's shrink has just taken its victim", "excused", nil, afterAShrink(-1)},
		trial{"it had no second victim anyway", "violated", nil, afterAShrink(-2)},
	)
	for _, invariant := range []string{"intended-count", "only-chosen-victims"} {
		t.Run(invariant, func(t *testing.T) {
			judgeAll(
				t,
				invariant,
				trial{
					"an unseen raise turns a size into a decrement",
					"excused",
					quickBoot,
					afterARaise(func(p *past) { p.resize(4) }),
				},
				trial{"it does nothing to a difference", "violated", quickBoot, afterARaise(func(p *past) { p.resizeBy(-1) })},
			)
		})
	}
}

func TestAWriteRestsOnTheReadBeforeIt(t *testing.T) {
	// The cloud applies the write half a minute after it has accepted it.
	lateWrite := func(p *past) {
		p.request(func() {
			p.Ask(p.g, 5)
			p.After(30*time.Second, func() { p.SetTarget(p.g, 5) })
		})
	}
	raise := func(p *past) { p.operatorResizes(6); p.launch(); p.launch() }
	judgeAll(t, "intended-count",
		trial{"a step and a read come while the cloud dawdles", "excused", quickBoot, func(p *past) {
			p.read()
			lateWrite(p)
			raise(p)
			p.read()
			p.wait(time.Minute)
		}},
		trial{"they came before the write", "violated", quickBoot, func(p *past) {
			raise(p)
			p.read()
			lateWrite(p)
			p.wait(time.Minute)
		}},
	)
}

func TestBoundsRestOnTheLatestReadThatHadThem(t *testing.T) {
	lowerMaximum := func(p *past) { p.step(func() { p.SetBounds(p.g, 1, 5) }) }
	glanceLowerAsk := func(later time.Duration) func(*past) {
		return func(p *past) {
			p.read()
			p.wait(later)
			p.Show(p.Clients[0], p.g, world.Sight{Ever: true, Of: p.Now(), Boundless: true})
			lowerMaximum(p)
			p.resize(6)
		}
	}
	staleAnswer := func(boundless bool, then func(*past)) func(*past) {
		return func(p *past) {
			p.wait(time.Minute)
			lowerMaximum(p)
			p.read()
			p.stale(10 * time.Minute)
			p.Show(p.Clients[0], p.g, world.Sight{Ever: true, Of: time.Second, Stale: true, Boundless: boundless})
			then(p)
			p.resize(6)
		}
	}
	atOnce := func(*past) {}
	judgeAll(
		t,
		"within-bounds",
		trial{"that read is fresh", "excused", nil, glanceLowerAsk(time.Second)},
		trial{"that read is old", "violated", nil, glanceLowerAsk(time.Hour)},
		trial{"that read was stale", "excused", staleReads, staleAnswer(false, atOnce)},
		trial{"only a read without them was stale", "violated", staleReads, staleAnswer(true, atOnce)},
		trial{
			"it was stale, and is long past",
			"violated",
			staleReads,
			staleAnswer(false, func(p *past) { p.wait(30 * time.Minute) }),
		},
	)
}

func TestADecrementThatAStepSentAstrayMayBeMadeAgain(t *testing.T) {
	again := func(markMachine bool) func(*past) {
		return guarded(func(p *past) {
			p.mark(0)
			p.markMachine(0, markMachine)
			p.stripMachine(0)
			p.resize(3)
			p.cloudRemoves(3)
			p.wait(10 * time.Minute)
			p.markMachine(0, true)
			p.resize(2)
		})
	}
	alone := func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Invariants["only-chosen-victims"] = scenarios.InvariantSettings{Off: true}
	}
	judgeAll(t, "intended-count",
		trial{"a step stripped its Machine", "held", nil, again(true)},
		trial{"the same with only-chosen-victims off", "held", alone, again(true)},
		trial{"it forgot to mark its Machine", "violated", nil, again(false)},
	)
}
