package drill

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

const spotOnly = `
cloud: aws
duration: 1h
groups: [{name: workers, size: 2, zones: [a, b], spot: true}]
workloads: [{name: api, replicas: 2, cpu: 500m, spread: true}]`

// derive surveys a cluster whose drills end as a test says, so that a test can choose what a remedy does.
func derive(t *testing.T, text string, run func(*Drill) sim.Result) *Cluster {
	bench := &Bench{
		Catalog: registry.Catalog(),
		Plan:    func(sc *scenarios.Scenario) (*autoscaler.Plan, error) { return autoscaler.PlanFor(reference.New(), sc) },
		Run: func(d *Drill) sim.Result {
			r := run(d)
			if r.Steps == nil {
				r.Steps = []sim.StepResult{{Fired: 1}}
			}
			return r
		},
	}
	c, err := bench.Derive(fixture.Scenario(t, text))
	require.NoError(t, err)
	return c
}

func down(workload string, seconds float64) sim.Result {
	return sim.Result{
		Status: sim.Hurt,
		Harm: []sim.Harm{
			{Goal: "stays-up", Workload: workload, AtSeconds: 60, Seconds: seconds, Message: workload + " was down"},
		},
	}
}

func TestARemedyIsProvedOnlyIfItHelpsAndNothingEndsWorse(t *testing.T) {
	passed := sim.Result{Status: sim.Passed}
	violated := sim.Result{Status: sim.Failed, Violations: []sim.Violation{{Invariant: "no-thrash"}}}
	for name, c := range map[string]struct {
		// These are the results with the remedy. Without it, the drought and the upgrade each hurt api.
		drought, upgrade sim.Result
		flaw             string
	}{
		"it helps":                   {passed, down("api", 400), ""},
		"it only shortens the harm":  {down("api", 400), down("api", 400), reports.NoHelp},
		"it moves the harm":          {down("db", 400), down("api", 400), "in spot-drought it does harm of its own: db was down"},
		"it hurts someone elsewhere": {passed, down("db", 400), "in node-upgrade it does harm of its own: db was down"},
		"it lengthens other harm":    {passed, down("api", 1200), "in node-upgrade it does harm of its own"},
		"it brings a violation":      {passed, violated, "no-thrash"},
		"another drill has an error": {passed, sim.Result{Status: sim.Error}, "node-upgrade ended in error"},
		"the disaster never strikes": {sim.Result{Status: sim.Passed, Steps: []sim.StepResult{}}, passed, "could not be run again"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := derive(t, spotOnly, func(d *Drill) sim.Result {
				with := map[string]sim.Result{spotDrought: c.drought, nodeUpgrade: c.upgrade}
				if r, matters := with[d.Name]; matters && len(d.Scenario.Groups) > 1 {
					return r
				} else if matters {
					return down("api", 400)
				}
				return passed
			})
			remedies, unspared := NewProver(cluster).Remedies(cluster.results(spotDrought)[0])
			fallback := where(
				remedies,
				func(r reports.Remedy) bool { return r.Description == "Let workers fall back to on-demand." },
			)
			require.Len(t, fallback, 1)
			assert.Equal(t, c.flaw == "", fallback[0].Proved)
			assert.Contains(t, fallback[0].Flaw, c.flaw)
			assert.Equal(t, c.flaw == "", len(unspared) == 0)
		})
	}
}

func TestRemediesThatHelpOnlyTogetherAreCutToTheFewest(t *testing.T) {
	cluster := derive(t, spotOnly, func(d *Drill) sim.Result {
		groups := d.Scenario.Groups
		if d.Name == spotDrought && (len(groups) == 1 || !groups[0].TerminationHandler) {
			return down("api", 400)
		}
		return sim.Result{Status: sim.Passed}
	})
	remedies, _ := NewProver(cluster).Remedies(cluster.results(spotDrought)[0])
	proved := where(remedies, func(r reports.Remedy) bool { return r.Proved })
	require.Len(t, proved, 1)
	assert.Contains(t, proved[0].Patch, "{name: workers, terminationHandler: true}")
	assert.Contains(t, proved[0].Patch, "name: workers-on-demand")
	assert.NotContains(t, proved[0].Patch, "max-node-provision-time")
}

func TestEveryDrillOfEveryCloudIsAValidScenario(t *testing.T) {
	for _, cloud := range registry.Catalog().CloudNames() {
		cluster := derive(t, `
cloud: `+cloud+`
duration: 1h
groups: [{name: a, size: 2, zone: a}, {name: b, size: 1, zone: b}]
workloads: [{name: web, replicas: 3}, {name: lone, replicas: 1, group: b}]
assert: [always: workloads.web.running >= 1]`, nil)
		var ids []string
		for _, d := range cluster.Drills {
			ids = append(ids, d.ID())
			assert.Empty(t, d.Refusal, "%s on %s", d.ID(), cloud)
			assert.Len(t, d.Scenario.Assert, 1)
		}
		assert.Equal(t, []string{
			"quiet", "zone-down/a", "zone-down/b", "node-lost/a", "node-lost/lone", "node-upgrade", "peak", "deploy-at-peak",
			"stockout/a", "autoscaler-down",
		}, ids, cloud)
	}
}

func TestARemedyReachesTheFlagsOfAProgramAlongside(t *testing.T) {
	e := evidence{
		survey: derive(t, spotOnly, nil).survey, drill: spotDrought, harms: down("api", 400).Harm,
		runs: []sim.Result{{Groups: map[string]sim.GroupResult{"workers": {HighestTarget: 100}}}},
	}
	sc := fixture.Scenario(t, spotOnly+"\nalongside: [{kind: cluster-autoscaler, args: ['--nodes=1:4:workers']}]")
	sc.Groups[0].Max = 4
	e.higherLimit()[0].apply(sc)
	e.onDemand()[0].apply(sc)
	assert.Equal(t, []string{"--nodes=1:12:workers", "--nodes=0:12:workers-on-demand"}, sc.Alongside[0].Args)
}
