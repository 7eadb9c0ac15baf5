package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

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

func TestNoSurplusKnowsWhatHoldsANode(t *testing.T) {
	onePodEach := func(change func(*scenarios.Scenario, *autoscaler.Policy)) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, p *autoscaler.Policy) {
			sc.Workloads[0].Replicas, sc.Workloads[0].CPU = 4, 100
			change(sc, p)
		}
	}
	judgeAll(t, "no-surplus",
		trial{"nothing", "violated", onePodEach(func(*scenarios.Scenario, *autoscaler.Policy) {}), twoHours},
		trial{"an annotation", "idle", onePodEach(func(_ *scenarios.Scenario, p *autoscaler.Policy) {
			p.Unevictable = func(*manifest.Workload) bool { return true }
		}), twoHours},
		trial{"its GPUs are in use", "idle", onePodEach(func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Groups[0].Resources, sc.Workloads[0].Resources = map[string]int{"a.b/gpu": 2}, map[string]int{"a.b/gpu": 1}
		}), twoHours},
	)
}

func TestAnEmptyNodeMayWaitForEachPodOfAStuckDrain(t *testing.T) {
	stuckDrain := func(p *past) {
		p.editPool(func(pool *world.Pool) { pool.Budget = budgetOf(4) })
		p.deleteClaim(0)
		twoHours(p)
	}
	judgeAll(t, "no-surplus",
		poolTrial("one empty node, and no drain", "violated", 3, twoHours),
		poolTrial("one empty node for one pod", "held", 3, stuckDrain),
		poolTrial("two empty nodes for one pod", "violated", 2, stuckDrain),
	)
}
