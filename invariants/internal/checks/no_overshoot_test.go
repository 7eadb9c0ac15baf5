package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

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
