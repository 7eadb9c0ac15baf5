package checks

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// apart gives web so many small pods, no two of which share a node or a zone.
func apart(pods int, domain string) func(*scenarios.Scenario, *autoscaler.Policy) {
	return func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Groups[0].Max, sc.Workloads[0] = 40, scenarios.Workload{
			Name:         "web",
			Replicas:     pods,
			CPU:          100,
			AntiAffinity: domain,
		}
	}
}

func TestTheChecksKnowWhereAPodMayGo(t *testing.T) {
	idle := func(p *past) { p.wait(3 * time.Hour) }
	judgeAll(t, "demand-met",
		trial{"another node would take the pod", "violated", apart(5, "node"), idle},
		trial{"no node of that zone would", "idle", apart(2, "zone"), idle})
	judgeAll(t, "no-surplus",
		trial{"each pod needs its node", "idle", apart(4, "node"), idle},
		trial{"one node is spare", "violated", apart(3, "node"), idle})
	judgeAll(t, "no-overshoot",
		trial{"a node for each pod", "held", apart(9, "node"), func(p *past) { p.resize(9) }},
		trial{"three nodes for each pod", "violated", apart(9, "node"), func(p *past) { p.resize(27) }})
}

func TestANodeThatIsStartingExcusesNoFurtherGrowth(t *testing.T) {
	judgeAll(t, "no-overshoot", trial{"it asks again for each tainted node", "violated",
		func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			g := &sc.Groups[0]
			g.Size, g.Min, sc.Workloads[0].Replicas = 0, 0, 1
			g.StartupTaints = []scenarios.StartupTaint{
				{Taint: scenarios.Taint{Key: "k", Effect: world.NoSchedule}, For: time.Hour},
			}
		},
		func(p *past) {
			for target := range 4 {
				p.resize(target + 1)
				p.launch()
				p.wait(3 * time.Minute)
			}
		}})
}

func TestAnUnmetDemandNamesWhatTheTemplateLacks(t *testing.T) {
	for want, template := range map[string]scenarios.Template{
		"lacks the label team=data":  {},
		"lacks the resource a.b/gpu": {Labels: map[string]string{"team": "data"}},
		"has the taint old, which its": {
			Labels: map[string]string{"team": "data"}, Resources: map[string]int{"a.b/gpu": 1},
			Taints: []scenarios.Taint{{Key: "old", Effect: world.NoSchedule}},
		},
	} {
		p := newPast(t, func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			g, web := &sc.Groups[0], &sc.Workloads[0]
			g.Size, g.Labels, g.Resources, g.Template = 0, map[string]string{
				"team": "data",
			}, map[string]int{
				"a.b/gpu": 1,
			}, &template
			web.Replicas, web.NodeSelector, web.Resources = 1, g.Labels, g.Resources
		})
		p.wait(2 * time.Hour)
		require.Contains(t, p.found[len(p.found)-1].Message, want)
	}
}

func TestADecrementRetiresAServersWholeWeight(t *testing.T) {
	heavy := func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Groups[0].MixedInstances = []scenarios.InstanceOverride{{InstanceType: "large", Weight: 2}}
	}
	lowerBy := func(units int) func(*past) {
		return func(p *past) {
			p.step(func() { p.SetTarget(p.g, 8) })
			p.request(func() { p.Choose(p.server(0)); p.SetTarget(p.g, 8-units) })
		}
	}
	judgeAll(
		t,
		"intended-count",
		trial{"its weight", "held", heavy, lowerBy(2)},
		trial{"more", "violated", heavy, lowerBy(3)},
	)
}
