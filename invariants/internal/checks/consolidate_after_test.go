package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func TestConsolidateAfter(t *testing.T) {
	after := func(later time.Duration, meanwhile func(*past)) func(*past) {
		return func(p *past) {
			p.scale(4)
			meanwhile(p)
			p.wait(later)
			p.choose(3, world.Underutilized)
		}
	}
	nothing := func(*past) {}
	staleOf := func(op string) func(*past) { return func(p *past) { p.stale(5*time.Minute, op) } }
	judgeAll(
		t,
		"consolidate-after",
		poolTrial("it waits", "held", 3, after(10*time.Minute, nothing)),
		poolTrial("it does not", "violated", 3, after(3*time.Minute, nothing)),
		poolTrial("the pod has only just come", "excused", 3, after(time.Second, nothing)),
		poolTrial("stale pods hide it", "excused", 3, after(3*time.Minute, staleOf("kube.pods.watch"))),
		poolTrial("stale volumes do not", "violated", 3, after(3*time.Minute, staleOf("kube.persistentvolumes.watch"))),
		poolTrial(
			"it could not watch the pods then",
			"excused",
			3,
			after(5*time.Minute, func(p *past) { p.fails("kube.pods.watch") }),
		),
		poolTrial(
			"a fault comes later",
			"violated",
			3,
			after(time.Second, func(p *past) { p.wait(5 * time.Minute); p.fails("kube.pods.watch") }),
		),
		poolTrial(
			"its pool forbids it",
			"violated",
			3,
			after(time.Hour, func(p *past) { p.editPool(func(pool *world.Pool) { pool.OnlyEmpty = true }) }),
		),
	)
}
