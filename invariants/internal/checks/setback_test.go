package checks

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// missedAt plays a history in which a pod waits from the start, and returns when demand-met gave up on it.
func missedAt(t *testing.T, act func(*past)) time.Duration {
	p := newPast(t, func(sc *scenarios.Scenario, policy *autoscaler.Policy) {
		sc.Workloads[0].Replicas, policy.Backoff, policy.JoinTimeout = 5, 20*time.Minute, 10*time.Minute
		sc.Invariants["groups-discovered"] = scenarios.InvariantSettings{Off: true}
		sc.Invariants["demand-met"] = scenarios.InvariantSettings{Within: new(time.Hour)}
	})
	act(p)
	for len(p.found) == 0 && p.Now() < 24*time.Hour {
		p.wait(time.Second)
	}
	if len(p.found) == 0 {
		return world.Never
	}
	return (p.Now() - time.Second).Round(time.Second)
}

func TestAFaultBuysWhatItCostAndTheBackOff(t *testing.T) {
	after40m := func(act func(*past)) func(*past) { return func(p *past) { p.wait(40 * time.Minute); act(p) } }
	hit := func(edit func(*world.Request)) func(*past) { return after40m(func(p *past) { p.hit(edit) }) }
	lasting := func(f world.Fault, length time.Duration, meanwhile func(*past)) func(*past) {
		return after40m(func(p *past) {
			p.Begin(&f)
			meanwhile(p)
			p.wait(length)
			p.End(&f)
		})
	}
	nothing := func(*past) {}
	stockout := world.Fault{Kind: world.Stockout, Reason: scenarios.Capacity}
	for name, c := range map[string]struct {
		act    func(*past)
		bought time.Duration
	}{
		"no fault":      {nothing, 0},
		"a 1 ms delay":  {hit(late(time.Millisecond)), 0},
		"a 5m delay":    {hit(late(5 * time.Minute)), 5 * time.Minute},
		"a failed read": {hit(failing), time.Minute},
		"thirty failed reads at once": {after40m(func(p *past) {
			for range 30 {
				p.hit(failing)
			}
		}), time.Minute},
		"a failed write": {hit(func(r *world.Request) { failing(r); r.Op.Write = true }), 21 * time.Minute},
		"a failed read where no write could pass": {hit(func(r *world.Request) {
			failing(r)
			r.Op.Cloud, r.Fault.HitsEveryWrite = true, true
		}), 21 * time.Minute},
		"a failed event":            {hit(func(r *world.Request) { failing(r); r.Op.Write, r.Advisory = true, true }), 0},
		"a fault that is idle":      {lasting(world.Fault{Kind: world.APIFault}, 10*time.Minute, nothing), 0},
		"a restart":                 {lasting(world.Fault{Kind: world.Restart}, time.Minute, nothing), 12 * time.Minute},
		"an untried stockout":       {lasting(stockout, 10*time.Minute, nothing), 10 * time.Minute},
		"a refused launch":          {lasting(stockout, 10*time.Minute, func(p *past) { p.Admit(p.g, "a", 1) }), 41 * time.Minute},
		"a hold that holds nothing": {lasting(world.Fault{Kind: world.Hold}, 10*time.Minute, nothing), 0},
		"stale reads": {after40m(func(p *past) {
			stale := &world.Fault{Kind: world.StaleReads, Delay: 5 * time.Second}
			p.Begin(stale)
			stale.Fire()
			stale.Fire()
		}), 5 * time.Second},
		"a failed write after one whose back-off was cut short": {func(p *past) {
			for range 2 {
				p.wait(5 * time.Minute)
				p.hit(func(r *world.Request) { failing(r); r.Op.Write = true })
			}
		}, 10 * time.Minute},
		"a back-off longer than the deadline has run": {func(p *past) {
			p.wait(5 * time.Minute)
			p.hit(func(r *world.Request) { failing(r); r.Op.Write = true })
		}, 5 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) { assert.InDelta(t, time.Hour+c.bought, missedAt(t, c.act), float64(time.Second)) })
	}
}

func TestAHangBuysTimeOnlyWhileBothItAndItsFaultLast(t *testing.T) {
	hang := func(end func(*past, *world.Request)) func(*past) {
		return func(p *past) {
			r := p.hit(func(r *world.Request) {
				failing(r)
				r.Hung = true
				p.Begin(r.Fault)
			})
			p.wait(2 * time.Hour)
			end(p, r)
		}
	}
	assert.Equal(t, world.Never, missedAt(t, hang(func(*past, *world.Request) {})))
	assert.InDelta(
		t,
		3*time.Hour,
		missedAt(t, hang(func(p *past, r *world.Request) { p.End(r.Fault) })),
		float64(time.Second),
	)
	givesUp := func(p *past, r *world.Request) { p.Emit(world.Change{Kind: world.Abandoned, Request: r}) }
	assert.InDelta(t, 3*time.Hour, missedAt(t, hang(givesUp)), float64(time.Second))
}

func TestReadsThatAlwaysFailLeaveADeadlineOpen(t *testing.T) {
	judgeAll(t, "demand-met", trial{"for a day", "open", replicas(5), func(p *past) {
		for range 24 * 60 {
			p.hit(failing)
			p.wait(time.Minute)
		}
	}})
}

func TestAnAutoscalerMayHaltByItsOwnRule(t *testing.T) {
	silence := func(p *past) {
		p.step(func() { p.Begin(&world.Fault{Kind: world.SilentKubelet, Server: p.server(0)}) })
		twoHours(p)
	}
	halting := func(sc *scenarios.Scenario, p *autoscaler.Policy) {
		sc.Workloads[0].Replicas, p.Halts = 5, func(unready, _ int) bool { return unready > 0 }
	}
	judgeAll(t, "demand-met",
		trial{"one silent node is no excuse", "violated", replicas(5), silence},
		trial{"unless it is told to halt", "open", halting, silence},
	)
}

func TestAMissedDeadlineTellsTheWholeWaitAndWhatExcusedPartOfIt(t *testing.T) {
	p := newPast(t, func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Invariants["no-stale-marks"] = scenarios.InvariantSettings{Within: new(30 * time.Minute)}
	})
	p.mark(0)
	p.disturb(p.g, time.Hour)
	twoHours(p)
	i := slices.IndexFunc(p.found, func(v judge.Violation) bool { return v.Invariant == "no-stale-marks" })
	require.Contains(t, p.found[i].Message, "for 1h30m, of which 1h is excused by a fault")
}
