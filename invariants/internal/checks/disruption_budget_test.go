package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func TestDisruptionBudget(t *testing.T) {
	two := func(p *past) { p.choose(0, world.Empty); p.choose(1, world.Empty) }
	afterALoss := func(later time.Duration, staleOps ...string) func(*past) {
		return func(p *past) {
			p.silence(3)
			p.wait(later)
			if staleOps != nil {
				p.stale(10*time.Minute, staleOps...)
			}
			p.choose(0, world.Empty)
		}
	}
	afterAFreeze := func(later time.Duration, meanwhile func(*past)) func(*past) {
		return func(p *past) {
			meanwhile(p)
			p.editPool(func(pool *world.Pool) { pool.Budget = budgetOf(0) })
			p.wait(later)
			p.choose(0, world.Empty)
		}
	}
	judgeAll(
		t,
		"disruption-budget",
		poolTrial("one node", "held", 0, func(p *past) { p.choose(0, world.Empty) }),
		poolTrial("two at once", "violated", 0, two),
		poolTrial("two in a busy cluster", "violated", 0, func(p *past) { p.keepBusy(5 * time.Minute); two(p) }),
		poolTrial("two while a listing is late", "violated", 0, func(p *past) { p.hit(late(time.Minute)); two(p) }),
		poolTrial("a node has just turned unready", "excused", 0, afterALoss(time.Minute)),
		poolTrial("it has long been unready", "violated", 0, afterALoss(5*time.Minute)),
		poolTrial("stale Nodes hide that", "excused", 0, afterALoss(5*time.Minute, "kube.nodes.watch")),
		poolTrial("stale pods do not", "violated", 0, afterALoss(5*time.Minute, "kube.pods.watch")),
		poolTrial("the budget has just been closed", "excused", 0, afterAFreeze(time.Second, func(*past) {})),
		poolTrial("it has long been closed", "violated", 0, afterAFreeze(5*time.Minute, func(*past) {})),
		poolTrial(
			"it cannot list the pools",
			"excused",
			0,
			afterAFreeze(5*time.Minute, func(p *past) { p.fails("kube.nodepools.list") }),
		),
		poolTrial(
			"it cannot list the pods",
			"violated",
			0,
			afterAFreeze(5*time.Minute, func(p *past) { p.fails("kube.pods.list") }),
		),
	)
}
