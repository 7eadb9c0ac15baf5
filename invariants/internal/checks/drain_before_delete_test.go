package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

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
				r.Failed, r.FailedByFault = true, true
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
			func(p *past) { p.mark(0); p.Evict(p.server(0).Node.Pods[0], 30*time.Second); p.remove(0) },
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
			func(p *past) { p.scale(1); p.mark(0); p.read(); p.stale(time.Minute); p.remove(0) },
		},
	)
}
