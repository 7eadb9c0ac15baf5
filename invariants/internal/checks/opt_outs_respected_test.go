package checks

import (
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestOptOutsRespected(t *testing.T) {
	nodes := func(_ *scenarios.Scenario, p *autoscaler.Policy) {
		p.OptedOut = func(annotations map[string]string) bool { return annotations["keep"] != "" }
	}
	pods := func(sc *scenarios.Scenario, p *autoscaler.Policy) {
		sc.Workloads[0].Replicas, p.PodOptedOut = 1, func(*manifest.Workload) bool { return true }
	}
	annotate := func(value string) func(*world.NodeSpec) {
		return func(s *world.NodeSpec) { s.Annotations = map[string]string{"keep": value} }
	}
	optOut := func(before time.Duration, then func(*past)) func(*past) {
		return func(p *past) {
			p.step(func() { p.edit(0, annotate("yes")) })
			p.wait(before)
			then(p)
		}
	}
	removes := func(n int) func(*past) { return func(p *past) { p.mark(n); p.wait(5 * time.Minute); p.remove(n) } }
	joins := func(p *past) { operatorRaises(p); p.wait(5 * time.Minute) }
	judgeAll(t, "opt-outs-respected",
		trial{"it removes a node that opted out", "violated", nodes, optOut(2*time.Minute, removes(0))},
		trial{"it removes another", "held", nodes, optOut(2*time.Minute, removes(1))},
		trial{"the node opts out just before it is marked", "excused", nodes, optOut(10*time.Second, removes(0))},
		trial{"it takes the annotation off", "violated", nodes, optOut(time.Minute, func(p *past) {
			p.request(func() { p.edit(0, annotate("")) })
		})},
		trial{"it is told not to scale down", "violated",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.KeepsNodes = true }, removes(0)},
		trial{"stale reads hide the Node", "excused",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.KeepsNodes = true },
			func(p *past) { joins(p); p.stale(10*time.Minute, "kube.nodes.list"); p.remove(4) }},
		trial{"stale pods do not", "violated",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.KeepsNodes = true },
			func(p *past) { joins(p); p.stale(10*time.Minute, "kube.pods.list"); p.remove(4) }},
		trial{"it marks the Node, for all the stale reads", "violated",
			func(_ *scenarios.Scenario, p *autoscaler.Policy) { p.KeepsNodes = true },
			func(p *past) { joins(p); p.stale(time.Hour); removes(4)(p) }},
		trial{"it evicts a pod that opted out", "violated", pods, func(p *past) { p.mark(0); p.evictPod(0) }},
		trial{"it evicts another", "held", replicas(1), func(p *past) { p.mark(0); p.evictPod(0) }},
		trial{"stale reads hide the pod", "excused", pods, func(p *past) { p.stale(time.Minute); p.mark(0); p.evictPod(0) }},
	)
}
