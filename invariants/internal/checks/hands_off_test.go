package checks

import (
	"testing"
	"time"
)

func TestHandsOff(t *testing.T) {
	paused := func(since time.Duration, act func(*past)) func(*past) {
		return func(p *past) {
			p.mark(3)
			p.step(func() { p.SetPaused(p.g, true) })
			p.wait(since)
			act(p)
		}
	}
	grows := func(p *past) { p.resize(5) }
	judgeAll(t, "hands-off",
		trial{"no group is paused", "idle", nil, grows},
		trial{"it grows a paused group", "violated", nil, paused(2*time.Minute, grows)},
		trial{"it marks a node", "violated", nil, paused(2*time.Minute, func(p *past) { p.mark(0) })},
		trial{"it evicts a pod", "violated", replicas(1), paused(2*time.Minute, func(p *past) { p.evictPod(0) })},
		trial{"it takes its own mark off", "held", nil, paused(2*time.Minute, func(p *past) { p.unmark(3) })},
		trial{"the pause has only just begun", "excused", nil, paused(5*time.Second, grows)},
		trial{"the pause is over", "held", nil, paused(time.Hour, func(p *past) {
			p.step(func() { p.SetPaused(p.g, false) })
			grows(p)
		})},
	)
	judgeAll(t, "demand-met", trial{"a paused group need not grow", "held", replicas(5), paused(2*time.Hour, twoHours)})
}
