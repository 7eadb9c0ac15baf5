package checks

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// podOn returns the first pod on a server.
func (p *past) podOn(n int) *world.Pod { return p.server(n).Node.Pods[0] }

func (p *past) deletePod(n int) { p.request(func() { p.DeletePod(p.podOn(n), 30*time.Second) }) }

func (p *past) evictPod(n int) {
	p.request(func() { require.True(p.t, p.Evict(p.podOn(n), 30*time.Second)) })
}

func TestBudgetsRespected(t *testing.T) {
	needs := func(pods int, more ...func(*scenarios.Scenario, *autoscaler.Policy)) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, p *autoscaler.Policy) {
			sc.Workloads[0].Replicas, sc.Workloads[0].MinAvailable = 4, &scenarios.Amount{Value: pods}
			for _, arrange := range more {
				arrange(sc, p)
			}
		}
	}
	deletes := func(p *past) { p.deletePod(0) }
	taints := func(p *past) { p.taint(0, "a.b/c", world.NoExecute) }
	judgeAll(t, "budgets-respected",
		trial{"it deletes a pod past the budget", "violated", needs(4), deletes},
		trial{"it deletes a pod within the budget", "held", needs(3), deletes},
		trial{"it evicts a pod", "held", needs(3), func(p *past) { p.evictPod(0) }},
		trial{"its taint ends a pod", "violated", needs(4), taints},
		trial{"it is told to use such a taint", "held",
			needs(4, func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.MarkEvicts = true }), taints},
		trial{"an operator's taint ends a pod", "idle", needs(4), func(p *past) {
			p.step(func() {
				p.edit(0, func(s *world.NodeSpec) { s.Taints = []scenarios.Taint{{Key: "a", Effect: world.NoExecute}} })
			})
		}},
	)
}
