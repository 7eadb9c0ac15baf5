package invariants

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func twoHours(p *past) { p.wait(2 * time.Hour) }

func cordonsItself(p *past, n int) {
	p.request(func() { p.edit(n, func(s *world.NodeSpec) { s.Unschedulable = true }) })
}

func TestWithinBounds(t *testing.T) {
	ask := func(n int) func(*past) { return func(p *past) { p.request(func() { p.Ask(p.g, n) }) } }
	lowerThenGlance := func(later time.Duration) func(*past) {
		return func(p *past) {
			p.read()
			p.step(func() { p.SetBounds(p.g, 1, 5) })
			p.wait(later)
			p.Show(p.g, world.Sight{Ever: true, Of: p.Now(), Boundless: true})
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

func TestDemandMet(t *testing.T) {
	waiting := func(change func(*scenarios.Scenario, *autoscaler.Policy)) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, p *autoscaler.Policy) { sc.Workloads[0].Replicas = 5; change(sc, p) }
	}
	withSpare := waiting(func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Groups = append(sc.Groups, scenariofile.DefaultGroup("spare", 0))
	})
	judgeAll(
		t,
		"demand-met",
		trial{"a pod waits", "violated", replicas(5), twoHours},
		trial{"a pod waits, so far", "open", replicas(5), func(p *past) { p.wait(time.Hour) }},
		trial{
			"a node comes",
			"held",
			replicas(5),
			func(p *past) { p.wait(50 * time.Minute); p.resize(5); p.launch(); twoHours(p) },
		},
		trial{
			"the group is at its maximum",
			"idle",
			waiting(func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].Max = 4 }),
			twoHours,
		},
		trial{
			"the pod fits no node",
			"idle",
			waiting(func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Workloads[0].CPU = 5000 }),
			twoHours,
		},
		trial{"a DaemonSet leaves it no room", "idle", waiting(func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Workloads = append(sc.Workloads, scenarios.Workload{Name: "agent", CPU: 2000, DaemonSet: true})
		}), twoHours},
		trial{"the pod is not covered", "idle", waiting(func(_ *scenarios.Scenario, p *autoscaler.Policy) {
			p.Covers = func(scenarios.Workload) bool { return false }
		}), twoHours},
		trial{
			"the loop is off",
			"off",
			waiting(func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Autoscaler.Loop = false }),
			twoHours,
		},
		trial{
			"a fault starts the deadline afresh",
			"open",
			replicas(5),
			func(p *past) { p.wait(time.Hour); p.disturb(p.g, 3*time.Hour); p.wait(time.Hour) },
		},
		trial{"a sick group does not excuse another", "violated", withSpare, func(p *past) { p.disturb(p.g, 3*time.Hour) }},
		trial{
			"a queue that moves",
			"open",
			waiting(func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Workloads[0].RunFor = 30 * time.Minute }),
			func(p *past) {
				for range 8 {
					p.wait(30 * time.Minute)
					p.scale(9)
				}
			},
		},
	)
}

func TestNoSurplus(t *testing.T) {
	loseProviderID := func(p *past) {
		p.step(func() { p.edit(0, func(s *world.NodeSpec) { s.ProviderID = "lost" }) })
		twoHours(p)
	}
	judgeAll(
		t,
		"no-surplus",
		trial{"an idle group stays", "violated", nil, twoHours},
		trial{"nothing ties a pool's oldest server to its Node", "held", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Groups[0].Kind = scenarios.MachinePoolWithoutMachines
		}, loseProviderID},
		trial{"elsewhere a Node can be found without its provider id", "violated", nil, loseProviderID},
		trial{"an idle group shrinks", "held", nil, func(p *past) {
			for n := range 3 {
				p.wait(50 * time.Minute)
				p.remove(n)
			}
			twoHours(p)
		}},
		trial{"a group in use", "idle", replicas(1), twoHours},
		trial{
			"a group at its minimum",
			"idle",
			func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].Min = 4 },
			twoHours,
		},
		trial{
			"scale-down is disabled",
			"off",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.NoScaleDown = true },
			twoHours,
		},
		trial{"every node opted out", "idle", func(_ *scenarios.Scenario, p *autoscaler.Policy) {
			p.OptedOut = func(map[string]string) bool { return true }
		}, twoHours},
		trial{"a budget holds a pod on every node", "idle", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Workloads[0] = scenarios.Workload{Name: "web", Replicas: 4, CPU: 100, MinAvailable: &scenarios.Amount{Value: 4}}
		}, twoHours},
		trial{"the last node's pod fits nowhere else", "idle", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Groups[0].Size, sc.Groups[0].Min, sc.Workloads[0].Replicas, sc.Workloads[0].CPU = 1, 0, 1, 100
		}, twoHours},
		trial{"the nodes above the minimum are cordoned", "held", nil, func(p *past) {
			for n := range 3 {
				p.cordon(n)
			}
			twoHours(p)
		}},
		trial{"it cordoned them itself, and forgot", "violated", nil, func(p *past) {
			for n := range 3 {
				cordonsItself(p, n)
			}
			twoHours(p)
		}},
		trial{"an operator cordons them once they are marked", "held", nil, func(p *past) {
			for n := range 3 {
				p.mark(n)
				p.cordon(n)
			}
			twoHours(p)
		}},
	)
}

func TestNoOvershoot(t *testing.T) {
	tolerant := func(other scenarios.Workload) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Workloads[0].Replicas, sc.Workloads[0].Tolerations = 3, []scenarios.Toleration{
				{Key: "repair", Operator: "Exists"},
			}
			sc.Workloads = append(sc.Workloads, other)
		}
	}
	taintAndRaise := func(p *past) { p.taint(0, "repair", world.NoSchedule); p.resize(8) }
	selective := func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Groups[0].Labels = map[string]string{"pool": "web"}
		sc.Workloads[0].Replicas, sc.Workloads[0].NodeSelector = 3, map[string]string{"pool": "web"}
	}
	// Each of eight nodes has a small pod, which leaves no room for a large one.
	scattered := func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Groups[0].Size, sc.Groups[0].Max, sc.Workloads[0].CPU = 8, 20, 4000
		sc.Workloads = append(sc.Workloads, scenarios.Workload{Name: "small", Replicas: 8, CPU: 100})
	}
	judgeAll(
		t,
		"no-overshoot",
		trial{"twice the need, plus two", "violated", replicas(3), func(p *past) { p.resize(8) }},
		trial{"twice the need, plus one", "held", replicas(3), func(p *past) { p.resize(7) }},
		trial{
			"a low threshold implies more",
			"held",
			func(sc *scenarios.Scenario, p *autoscaler.Policy) { sc.Workloads[0].Replicas, p.ScaleUpAbove = 3, 0.3 },
			func(p *past) { p.resize(10) },
		},
		trial{"a marked node is made up for", "held", replicas(3), func(p *past) { p.mark(0); p.resize(8) }},
		trial{
			"a node that someone tainted is made up for",
			"held",
			replicas(3),
			func(p *past) { p.taint(0, "repair", world.NoSchedule); p.resize(8) },
		},
		trial{
			"a taint that only a DaemonSet minds",
			"violated",
			tolerant(scenarios.Workload{Name: "agent", CPU: 100, DaemonSet: true}),
			taintAndRaise,
		},
		trial{
			"a taint that only a workload with no pods minds",
			"violated",
			tolerant(scenarios.Workload{Name: "batch", CPU: 100}),
			taintAndRaise,
		},
		trial{
			"a taint that some pod minds",
			"held",
			tolerant(scenarios.Workload{Name: "batch", Replicas: 1, CPU: 100}),
			taintAndRaise,
		},
		trial{"a node that lost its label is made up for", "held", selective, func(p *past) {
			p.step(func() { p.edit(0, func(s *world.NodeSpec) { s.Labels = nil }) })
			p.resize(8)
		}},
		trial{"one that kept it is not", "violated", selective, func(p *past) { p.resize(8) }},
		trial{"a pod fits none of many lightly used nodes", "held", scattered, func(p *past) { p.scale(1); p.resize(9) }},
		trial{"far more than that pod needs", "violated", scattered, func(p *past) { p.scale(1); p.resize(12) }},
		trial{"no pod waits for them", "violated", scattered, func(p *past) { p.resize(9) }},
		trial{
			"a soft taint closes no node",
			"violated",
			replicas(3),
			func(p *past) { p.taint(0, "repair", world.PreferNoSchedule); p.resize(8) },
		},
		trial{
			"a server that never joined is not",
			"violated",
			replicas(3),
			func(p *past) { p.resize(5); p.launch(); p.resize(8) },
		},
		trial{"a recent peak", "held", replicas(5), func(p *past) { p.scale(0); p.wait(14 * time.Minute); p.resize(10) }},
		trial{"an old peak", "violated", replicas(5), func(p *past) { p.scale(0); p.wait(16 * time.Minute); p.resize(10) }},
		trial{"a call", "idle", nil, func(p *past) { p.Calling = true; p.resize(10) }},
	)
}

func TestNoLeak(t *testing.T) {
	neverJoins := func(p *past) { p.Begin(&world.Fault{Kind: world.NeverJoin, Count: 1}); p.resize(5); p.launch() }
	minimum := func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].Min = 5 }
	judgeAll(
		t,
		"no-leak",
		trial{"a server never joins", "violated", nil, func(p *past) { neverJoins(p); twoHours(p) }},
		trial{
			"it is removed",
			"held",
			nil,
			func(p *past) { neverJoins(p); p.wait(20 * time.Minute); p.remove(4); twoHours(p) },
		},
		trial{"a server joins", "held", nil, func(p *past) { p.resize(5); p.launch(); twoHours(p) }},
		trial{"the group is at its minimum", "idle", minimum, func(p *past) { neverJoins(p); twoHours(p) }},
		trial{
			"a server is in no group",
			"violated",
			minimum,
			func(p *past) { p.request(func() { p.LaunchOutside(p.g, "a", identity(p.g)) }); twoHours(p) },
		},
		trial{"an operator's server", "idle", nil, func(p *past) {
			p.Begin(&world.Fault{Kind: world.NeverJoin, Count: 1})
			operatorRaises(p)
			twoHours(p)
		}},
	)
}

func TestNoThrash(t *testing.T) {
	swing := func(moves int, between func(*past)) func(*past) {
		return func(p *past) {
			for n := range moves {
				p.resize(5 - n%2)
				between(p)
			}
		}
	}
	soon := func(p *past) { p.wait(5 * time.Minute) }
	flap := func(p *past) {
		for n := range 3 {
			p.mark(n)
			p.unmark(n)
		}
	}
	countMarks := func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Invariants["no-thrash"] = scenarios.InvariantSettings{Marks: new(true), Turns: new(2)}
	}
	judgeAll(
		t,
		"no-thrash",
		trial{"five turns", "violated", nil, swing(6, soon)},
		trial{"four turns", "held", nil, swing(5, soon)},
		trial{"slow turns", "held", nil, swing(12, func(p *past) { p.wait(16 * time.Minute) })},
		trial{"demand changes", "held", nil, swing(12, func(p *past) { p.scale(p.g.Target) })},
		trial{"marks come and go", "idle", nil, flap},
		trial{"marks count as moves", "violated", countMarks, flap},
		trial{"marked nodes go", "held", countMarks, func(p *past) {
			for n := range 3 {
				p.mark(n)
				p.remove(n)
				soon(p)
			}
		}},
		trial{"servers that steps destroyed are replaced one by one", "held", nil, func(p *past) {
			for n := range 4 {
				p.step(func() { p.Destroy(p.server(n)) })
			}
			for n := range 4 {
				p.remove(n)
				p.resize(4)
			}
		}},
		trial{
			"they are replaced newest first",
			"held",
			func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].Size = 8 },
			func(p *past) {
				for n := range 8 {
					p.step(func() { p.Destroy(p.server(n)) })
				}
				for n := range 8 {
					p.remove(7 - n)
					p.resize(8)
				}
			},
		},
		trial{"a destroyed server accounts for one shrink only", "violated", nil, func(p *past) {
			p.step(func() { p.Destroy(p.server(0)) })
			swing(8, soon)(p)
		}},
		trial{
			"it leaves destroyed servers be, and replaces sound ones",
			"violated",
			func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].Size = 8 },
			func(p *past) {
				for n := range 4 {
					p.step(func() { p.Destroy(p.server(n)) })
				}
				for n := range 4 {
					p.remove(4 + n)
					p.resize(8)
				}
			},
		},
		trial{"it keeps giving up on sound servers while they boot", "violated", nil, func(p *past) {
			for range 4 {
				p.resize(5)
				p.remove(p.launch().Index)
			}
		}},
		trial{
			"old nodes rotate",
			"idle",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.MaxNodeAge = time.Minute },
			func(p *past) {
				for n := range 4 {
					p.resize(5)
					p.launch()
					p.remove(n)
				}
			},
		},
	)
}

func TestMaxNodeAge(t *testing.T) {
	limit := func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.MaxNodeAge = 2 * time.Hour }
	judgeAll(t, "max-node-age",
		trial{"no age is set", "off", nil, twoHours},
		trial{"young nodes", "idle", limit, func(p *past) { p.wait(30 * time.Minute) }},
		trial{"an old node stays", "violated", limit, func(p *past) { p.wait(121 * time.Minute) }},
		trial{"the scenario sets the age", "violated", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["max-node-age"] = scenarios.InvariantSettings{Age: new(time.Hour)}
		}, twoHours},
		trial{"an operator has cordoned the old nodes", "idle", limit, func(p *past) {
			for n := range 4 {
				p.cordon(n)
			}
			p.wait(4 * time.Hour)
		}},
		trial{"old nodes go in time", "held", limit, func(p *past) {
			p.wait(119 * time.Minute)
			for n := range 4 {
				p.remove(n)
			}
			twoHours(p)
		}},
	)
}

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

func TestNoOvershootJudgesADifferenceByWhatWasRead(t *testing.T) {
	addAfterAnOperator := func(n int) func(*past) {
		return func(p *past) {
			p.read()
			p.step(func() { p.SetTarget(p.g, 9) })
			p.request(func() { p.AskBy(p.g, n); p.SetTarget(p.g, 9+n) })
		}
	}
	judgeAll(t, "no-overshoot",
		trial{"one more would have been reasonable", "excused", replicas(3), addAfterAnOperator(1)},
		trial{"four more would not", "violated", replicas(3), addAfterAnOperator(4)},
	)
}
