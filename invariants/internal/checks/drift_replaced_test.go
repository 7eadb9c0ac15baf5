package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestDriftReplaced(t *testing.T) {
	drifted := func(budget int, then func(*past)) func(*past) {
		return func(p *past) {
			p.editPool(func(pool *world.Pool) { pool.Template, pool.Budget = "new", budgetOf(budget) })
			then(p)
		}
	}
	outOfStock := func(p *past) {
		p.step(func() { p.Begin(&world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity}) })
		twoHours(p)
	}
	judgeAll(t, "drift-replaced",
		poolTrial("it leaves the nodes", "violated", 4, drifted(1, twoHours)),
		poolTrial("it leaves them in a busy cluster", "violated", 4, drifted(1, func(p *past) { p.keepBusy(2 * time.Hour) })),
		poolTrial("the budget is closed", "idle", 4, drifted(0, twoHours)),
		poolTrial("no replacement can be launched", "idle", 4, drifted(1, outOfStock)),
		poolTrial("it takes one node at a time", "held", 0, drifted(1, func(p *past) {
			for n := range 4 {
				p.wait(50 * time.Minute)
				p.choose(n, world.Drifted)
				p.deleteClaim(n)
				p.finish(n)
			}
		})),
	)
}
