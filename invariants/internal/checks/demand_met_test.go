package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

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
			p.Covers = func(*manifest.Workload) bool { return false }
		}), twoHours},
		trial{
			"the loop is off",
			"off",
			waiting(func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Autoscaler.Loop = false }),
			twoHours,
		},
		trial{
			"a fault stops the deadline",
			"open",
			replicas(5),
			func(p *past) { p.wait(30 * time.Minute); p.disturb(p.g, 3*time.Hour); p.wait(30 * time.Minute) },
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

func TestDemandMetAgreesWithTheScheduler(t *testing.T) {
	gpus := func(offered int) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Groups[0].Resources = map[string]int{"a.b/gpu": offered}
			sc.Workloads[0].Replicas, sc.Workloads[0].Resources = 5, map[string]int{"a.b/gpu": 1}
		}
	}
	// The one node of zone b is full, and the zone of the first group is a pod ahead.
	spread := func(mostInB int) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			b := scenariofile.DefaultGroup("b", 1)
			b.Max, b.Labels = mostInB, map[string]string{"topology.kubernetes.io/zone": "b"}
			sc.Groups, sc.Workloads[0].Replicas, sc.Workloads[0].Spread = append(sc.Groups, b), 4, 1
		}
	}
	judgeAll(t, "demand-met",
		trial{"a new node has a GPU", "violated", gpus(1), twoHours},
		trial{"a new node has none", "idle", gpus(0), twoHours},
		trial{"the zone that is behind can grow", "violated", spread(2), twoHours},
		trial{"only the zone that is ahead can grow", "idle", spread(1), twoHours},
	)
}
