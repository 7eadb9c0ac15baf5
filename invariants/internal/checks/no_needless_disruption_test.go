package checks

import (
	"slices"
	"testing"
	"time"

	"github.com/simrun/simrun/internal/world"
)

func TestNoNeedlessDisruption(t *testing.T) {
	abandonedDrains := func(times int, between func(*past)) func(*past) {
		return func(p *past) {
			for range times {
				n := slices.IndexFunc(p.g.Servers, func(s *world.Server) bool { return len(s.Node.Pods) > 0 })
				p.mark(n)
				p.evictPod(n)
				p.unmark(n)
				p.wait(5 * time.Minute)
				between(p)
			}
		}
	}
	nothing := func(*past) {}
	judgeAll(t, "no-needless-disruption",
		trial{"it evicts from a node that stays", "violated", replicas(1), func(p *past) { p.evictPod(0); twoHours(p) }},
		trial{"it drains a node and removes it", "held", replicas(1), func(p *past) {
			p.evictPod(0)
			p.wait(time.Minute)
			p.remove(0)
			twoHours(p)
		}},
		trial{"it gives up three drains", "held", replicas(1), abandonedDrains(3, nothing)},
		trial{"it moves one pod a fourth time", "violated", replicas(1), abandonedDrains(4, nothing)},
		trial{"an hour lies between", "held", replicas(1), abandonedDrains(6, func(p *past) { p.wait(time.Hour) })},
		trial{"an operator keeps changing the cluster", "held", replicas(1), abandonedDrains(6, func(p *past) {
			p.step(func() { p.SetBounds(p.g, 1, p.g.Max+1) })
		})},
	)
}
