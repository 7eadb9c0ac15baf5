package checks

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
)

var budgetsRespected = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "budgets-respected",
		Promise: "The autoscaler ends no pod past its disruption budget.",
	},
	Start: always(checkBudgetsRespected),
}

// An eviction that was granted has passed the budget. The other ways to end a pod go round it.
func checkBudgetsRespected(check *judge.Check) {
	check.On(func(c *judge.Change) {
		if !c.Disrupts {
			return
		}
		p, s := c.Pod, c.Pod.Node.Server
		excepted := check.Policy(s.Group).MarkEvicts || forcedOut(check.World, p)
		for _, b := range c.Pod.Revision.Budgets {
			check.Judged = true
			if now := b.Now(); !p.Evicted && now.Healthy < now.Desired && !excepted {
				const text = "it ended the pod %s on %s without an eviction%s. That left %s with %d ready, and its budget needs %d"
				check.Violate(s.Group, text, p.Name, s.Name, because(c.Cause), b.Name, now.Healthy, now.Desired)
			}
		}
	})
}
