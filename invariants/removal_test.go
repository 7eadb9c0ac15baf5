package invariants

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func operatorRaises(p *past) {
	p.step(func() { p.SetTarget(p.g, 5) })
	p.launch()
}

func quickBoot(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].BootTime = time.Second }

func stealMark(p *past) {
	p.precondition = true
	p.mark(0)
	p.read()
	p.stripFirst()
}

func TestIntendedCount(t *testing.T) {
	judgeAll(
		t,
		"intended-count",
		trial{"nothing is lowered", "idle", nil, func(p *past) { p.resize(5) }},
		trial{"a decrement with nobody chosen", "violated", nil, func(p *past) { p.resize(3) }},
		trial{
			"a mark that comes after the decrement",
			"violated",
			nil,
			func(p *past) { p.resize(3); p.mark(0); p.cloudRemoves(0) },
		},
		trial{"a decrement for a marked server", "held", nil, func(p *past) { p.mark(0); p.resize(3) }},
		trial{"a soft taint chooses nobody", "violated", nil, func(p *past) {
			p.taint(0, "DeletionCandidateOfClusterAutoscaler", world.PreferNoSchedule)
			p.resize(3)
		}},
		trial{"two decrements for one mark", "violated", nil, func(p *past) { p.mark(0); p.resize(3); p.resize(2) }},
		trial{
			"a second decrement while it is being deleted",
			"violated",
			nil,
			func(p *past) { p.mark(0); p.resize(3); p.cloudRemoves(0); p.resize(2) },
		},
		trial{"two decrements for two marks", "held", nil, func(p *past) { p.mark(0); p.resize(3); p.mark(1); p.resize(2) }},
		trial{"an unfilled slot is given up", "held", nil, func(p *past) { p.resize(6); p.resize(4) }},
		trial{"more than the unfilled slots", "violated", nil, func(p *past) { p.resize(6); p.resize(3) }},
		trial{"a dead member is given up", "held", nil, func(p *past) { p.Destroy(p.server(0)); p.resize(3) }},
		trial{
			"the same dead member twice",
			"violated",
			nil,
			func(p *past) { p.Destroy(p.server(0)); p.resize(3); p.cloudRemoves(3); p.resize(2) },
		},
		trial{
			"a dead member after an unrelated removal",
			"held",
			nil,
			func(p *past) { p.Destroy(p.server(0)); p.remove(1); p.remove(0) },
		},
		trial{
			"a decrement taken back and made again",
			"held",
			nil,
			func(p *past) { p.mark(0); p.resize(3); p.resize(4); p.resize(3) },
		},
		trial{"an operator's decrement", "idle", nil, func(p *past) { p.step(func() { p.SetTarget(p.g, 1) }) }},
		trial{
			"an operator raises it after the read",
			"excused",
			quickBoot,
			func(p *past) { p.read(); operatorRaises(p); p.wait(5 * time.Second); p.resize(4) },
		},
		trial{"the same with a precondition on offer", "violated", quickBoot, func(p *past) {
			p.precondition = true
			p.read()
			operatorRaises(p)
			p.wait(5 * time.Second)
			p.resize(4)
		}},
		trial{
			"a step takes the mark, which no precondition covers",
			"excused",
			nil,
			func(p *past) { stealMark(p); p.resize(3) },
		},
		trial{
			"a step took the mark long before",
			"violated",
			nil,
			func(p *past) { stealMark(p); p.wait(2 * time.Minute); p.resize(3) },
		},
		trial{
			"an operator raises it after an old read",
			"violated",
			quickBoot,
			func(p *past) { p.read(); operatorRaises(p); p.wait(2 * time.Minute); p.resize(4) },
		},
		trial{
			"the same after a fresh read",
			"violated",
			quickBoot,
			func(p *past) { operatorRaises(p); p.read(); p.resize(4) },
		},
		trial{
			"a launch that lands excuses nothing",
			"violated",
			quickBoot,
			func(p *past) { p.resize(5); p.read(); p.launch(); p.wait(5 * time.Second); p.resize(4) },
		},
		trial{"a launch hidden by a stale read", "excused", staleReads, func(p *past) {
			p.resize(5)
			p.wait(time.Minute)
			p.launch()
			p.wait(5 * time.Minute)
			p.lag = 10 * time.Minute
			p.Show(p.g, world.Sight{Ever: true, Of: time.Second, Stale: true})
			p.resize(4)
		}},
	)
}

func TestOnlyChosenVictims(t *testing.T) {
	stripCloudMark := func(later time.Duration) func(*past) {
		return func(p *past) {
			p.precondition = true
			p.read()
			p.mark(0)
			p.request(func() { p.SetCloudMark(p.server(0), true) })
			p.step(func() { p.SetCloudMark(p.server(0), false) })
			p.wait(later)
			p.resize(3)
			p.cloudRemoves(3)
		}
	}
	judgeAll(
		t,
		"only-chosen-victims",
		trial{
			"a step strips the cloud's mark at the last moment, and the taint stays",
			"excused",
			nil,
			stripCloudMark(time.Second),
		},
		trial{"it did that minutes ago", "violated", nil, stripCloudMark(2 * time.Minute)},
		trial{"the cloud picks another", "violated", nil, func(p *past) { p.mark(0); p.resize(3); p.cloudRemoves(3) }},
		trial{"the cloud picks the marked one", "held", nil, func(p *past) { p.mark(0); p.resize(3); p.cloudRemoves(0) }},
		trial{
			"the mark goes after the decrement",
			"held",
			nil,
			func(p *past) { p.mark(0); p.resize(3); p.unmark(0); p.cloudRemoves(0) },
		},
		trial{
			"the mark goes before the decrement",
			"violated",
			nil,
			func(p *past) { p.mark(1); p.unmark(1); p.resize(3); p.cloudRemoves(1) },
		},
		trial{"the mark comes after the decrement", "held", nil, func(p *past) { p.resize(3); p.mark(0); p.cloudRemoves(0) }},
		trial{"it was chosen at an earlier decrement, which is settled", "violated", nil, func(p *past) {
			p.mark(1)
			p.remove(0)
			p.unmark(1)
			p.resize(2)
			p.cloudRemoves(1)
		}},
		trial{"a named server", "held", nil, func(p *past) { p.remove(2) }},
		trial{
			"a server that is not working",
			"held",
			nil,
			func(p *past) { p.PowerOff(p.server(3)); p.resize(3); p.cloudRemoves(3) },
		},
		trial{
			"a server in a call that has ended",
			"held",
			nil,
			func(p *past) { end := p.BeginCall(p.server(0)); p.resize(3); end(); p.cloudRemoves(0) },
		},
		trial{
			"an operator's victim",
			"idle",
			nil,
			func(p *past) { p.step(func() { p.SetTarget(p.g, 3) }); p.cloudRemoves(3) },
		},
		trial{"an operator shrinks it at the same time", "held", nil, func(p *past) {
			p.step(func() { p.SetTarget(p.g, 3) })
			p.mark(0)
			p.resize(2)
			p.cloudRemoves(0)
			p.cloudRemoves(3)
		}},
		trial{"an operator raises it after the read", "excused", quickBoot, func(p *past) {
			p.read()
			operatorRaises(p)
			p.wait(5 * time.Second)
			p.resize(4)
			p.read()
			p.cloudRemoves(0)
		}},
		trial{"an unrelated step excuses nothing", "violated", nil, func(p *past) {
			p.read()
			p.step(func() { p.Destroy(p.server(0)) })
			p.resize(3)
			p.cloudRemoves(3)
		}},
	)
}

func TestDrainBeforeDelete(t *testing.T) {
	withGrace := func(sc *scenarios.Scenario, policy *autoscaler.Policy) {
		sc.Workloads[0].Replicas, policy.HardGrace = 1, 10*time.Minute
	}
	// It removes the node ten minutes after the first of four attempts to mark it.
	throttledMark := func(pause time.Duration) func(*past) {
		return func(p *past) {
			attempt := func() *world.Request {
				return &world.Request{Op: catalog.Op{Name: "kube.nodes.update", Write: true}, Summary: "+taint", Sent: p.Now()}
			}
			for range 3 {
				r := attempt()
				r.Failed, r.Faulted = true, true
				p.Emit(world.Change{Kind: world.Answered, Request: r})
				p.wait(pause)
			}
			p.As(world.Cause{Actor: world.Autoscaler, Request: attempt()}, func() {
				p.edit(0, func(s *world.NodeSpec) {
					s.Taints = []scenarios.Taint{{Key: "ToBeDeletedByClusterAutoscaler", Effect: world.NoSchedule}}
				})
			})
			p.wait(10*time.Minute - 3*pause)
			p.remove(0)
		}
	}
	tolerant := func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Workloads[0].Tolerations = []scenarios.Toleration{{Operator: "Exists"}}
	}
	judgeAll(
		t,
		"drain-before-delete",
		trial{"a node with a pod", "violated", replicas(1), func(p *past) { p.remove(0) }},
		trial{"a node that it unmarked after the decrement fills up", "violated", nil, func(p *past) {
			p.mark(0)
			p.resize(3)
			p.unmark(0)
			p.scale(4)
			p.cloudRemoves(0)
		}},
		trial{"an empty node", "held", replicas(1), func(p *past) { p.remove(1) }},
		trial{
			"a drained node",
			"held",
			replicas(1),
			func(p *past) { p.mark(0); p.Evict(p.server(0).Node.Pods[0], world.PodGrace); p.remove(0) },
		},
		trial{
			"a DaemonSet pod",
			"held",
			func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Workloads[0].DaemonSet = true },
			func(p *past) { p.remove(0) },
		},
		trial{"after the hard grace", "held", withGrace, func(p *past) { p.mark(0); p.wait(10 * time.Minute); p.remove(0) }},
		trial{
			"before the hard grace",
			"violated",
			withGrace,
			func(p *past) { p.mark(0); p.wait(9 * time.Minute); p.remove(0) },
		},
		trial{"the hard grace runs from a throttled mark's first attempt", "held", withGrace, throttledMark(time.Second)},
		trial{"but not from an attempt that it gave up", "violated", withGrace, throttledMark(time.Minute)},
		trial{"a cloud that drains", "held", replicas(1), func(p *past) {
			p.mark(0)
			p.resize(3)
			p.BeginDelete(p.server(0), world.Removal{Shrink: true, Drains: true})
		}},
		trial{"a node in a call", "idle", replicas(1), func(p *past) { defer p.BeginCall(p.server(0))(); p.remove(0) }},
		trial{
			"a step's pod lands on a node that it never marked",
			"violated",
			nil,
			func(p *past) { p.read(); p.scale(1); p.remove(0) },
		},
		trial{
			"a step's pod lands just before the mark",
			"violated",
			nil,
			func(p *past) { p.read(); p.scale(1); p.wait(time.Millisecond); p.mark(0); p.remove(0) },
		},
		trial{
			"a step's pod ignores the mark, after the read",
			"excused",
			tolerant,
			func(p *past) { p.mark(0); p.read(); p.scale(1); p.remove(0) },
		},
		trial{
			"a step's pod ignores the mark, before the read",
			"violated",
			tolerant,
			func(p *past) { p.mark(0); p.scale(1); p.read(); p.remove(0) },
		},
		trial{
			"a step strips the mark after the read, and a pod lands",
			"excused",
			nil,
			func(p *past) { p.mark(0); p.read(); p.stripFirst(); p.scale(4); p.remove(0) },
		},
		trial{
			"it stripped the mark before the read",
			"violated",
			nil,
			func(p *past) { p.mark(0); p.stripFirst(); p.read(); p.scale(4); p.remove(0) },
		},
		trial{"a step strips the mark as the hard grace ends", "excused", withGrace, func(p *past) {
			p.mark(0)
			p.wait(10 * time.Minute)
			p.read()
			p.stripFirst()
			p.remove(0)
		}},
		trial{
			"it stripped the mark during the grace",
			"violated",
			withGrace,
			func(p *past) { p.mark(0); p.stripFirst(); p.wait(10 * time.Minute); p.read(); p.remove(0) },
		},
		trial{
			"stale reads hide a pod",
			"excused",
			nil,
			func(p *past) { p.scale(1); p.mark(0); p.read(); p.lag = time.Minute; p.remove(0) },
		},
	)
}

func TestNoStaleMarks(t *testing.T) {
	softly := func(p *past) {
		p.taint(0, "DeletionCandidateOfClusterAutoscaler", world.PreferNoSchedule)
		p.wait(time.Hour)
	}
	forget := func(p *past) { p.mark(0); p.wait(21 * time.Minute) }
	judgeAll(
		t,
		"no-stale-marks",
		trial{"a mark stays", "violated", nil, forget},
		trial{
			"a mark within the configured grace",
			"open",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.MarkGrace = 5 * time.Minute },
			forget,
		},
		trial{
			"a mark goes right on time",
			"held",
			nil,
			func(p *past) { p.mark(0); p.wait(20 * time.Minute); p.unmark(0); p.wait(time.Hour) },
		},
		trial{
			"a deletion is held",
			"held",
			nil,
			func(p *past) { p.mark(0); p.BeginDelete(p.server(0), world.Removal{}); p.wait(time.Hour) },
		},
		trial{"the node opted out", "held", func(_ *scenarios.Scenario, p *autoscaler.Policy) {
			p.OptedOut = func(map[string]string) bool { return true }
		}, forget},
		trial{"a budget blocks the drain", "held", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Workloads[0].Replicas, sc.Workloads[0].MinAvailable = 1, &scenarios.Amount{Value: 1}
		}, forget},
		trial{
			"an operator cordons the node",
			"held",
			nil,
			func(p *past) { p.mark(0); p.wait(time.Minute); p.cordon(0); twoHours(p) },
		},
		trial{"it cordons the node itself", "violated", nil, func(p *past) { p.mark(0); cordonsItself(p, 0); twoHours(p) }},
		trial{
			"a cordon does not disarm a Machine's mark",
			"violated",
			nil,
			func(p *past) { p.markMachine(0, true); p.cordon(0); twoHours(p) },
		},
		trial{
			"someone else's mark",
			"idle",
			nil,
			func(p *past) { p.step(func() { p.SetCloudMark(p.server(0), true) }); p.wait(time.Hour) },
		},
		trial{"a soft taint", "idle", nil, softly},
		trial{"a soft taint that counts", "violated", func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Invariants["no-stale-marks"] = scenarios.InvariantSettings{Soft: new(true)}
		}, softly},
	)
}
