package goals_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// A trial is a scenario with no autoscaler unless it names one, and the first harm that it must show.
type trial struct {
	name, scenario string
	// goal is empty if nobody is hurt. Message and why are parts of the harm's.
	goal, message string
	why           []string
}

// idle is an autoscaler that is meant to tend every group, and does nothing but what a test says.
func idle(policy autoscaler.Policy, act func(context.Context, autoscaler.Env)) sim.Autoscaler {
	return autoscaler.Planner(func(*scenarios.Scenario) (*autoscaler.Plan, error) {
		return &autoscaler.Plan{
			Identity: autoscaler.Identity{Kind: scenarios.KindCommand},
			Policy:   func(scenarios.Group) autoscaler.Policy { return policy },
			Main: func(ctx context.Context, env autoscaler.Env) error {
				if act != nil {
					act(ctx, env)
				}
				<-ctx.Done()
				return nil
			},
		}, nil
	})
}

func run(t *testing.T, underTest sim.Autoscaler, text string) sim.Result {
	if !strings.Contains(text, "duration:") {
		text += "\nduration: 90m"
	}
	r := sim.Run(t.Context(), t, fixture.Scenario(t, "cloud: aws\n"+text), underTest, sim.Options{})
	require.NotEqual(t, sim.Error, r.Status, r.Reason+r.Stacks)
	return r
}

func try(t *testing.T, underTest sim.Autoscaler, trials ...trial) {
	for _, want := range trials {
		t.Run(want.name, func(t *testing.T) {
			r := run(t, underTest, want.scenario)
			if want.goal == "" {
				require.Empty(t, r.Harm)
				return
			}
			i := slices.IndexFunc(r.Harm, func(h sim.Harm) bool { return h.Goal == want.goal })
			require.GreaterOrEqual(t, i, 0, r.Harm)
			assert.Contains(t, r.Harm[i].Message, want.message)
			for _, part := range want.why {
				assert.Contains(t, r.Harm[i].Why, part)
			}
		})
	}
}

func why(parts ...string) []string { return parts }

const twoNodes = "groups: [{name: g, size: 2, min: 2, max: 2}]\n"

func TestStaysUp(t *testing.T) {
	const web = twoNodes + "workloads: [{name: web, replicas: 2, cpu: 3}]\n"
	const outage = web + "timeline: [{at: 5m, zoneOutage: {zone: a, for: 30m}}]\n"
	const together = "groups: [{name: g, size: 1}, {name: h, size: 1}]\ntimeline: [{at: 1m, drain: {node: g-0}}]\n"
	const oneLost = web + "timeline: [{at: 5m, stopNode: {node: g-0, for: 3m}}]\n"
	try(
		t,
		sim.None(),
		trial{"its only zone goes down", outage, "stays-up", "web had no ready pod for 32m", why("zone a is down")},
		trial{name: "the outage is short", scenario: web + "timeline: [{at: 5m, zoneOutage: {zone: a, for: 2m}}]"},
		trial{name: "it is left out", scenario: outage + "goals: {stays-up: {except: [web]}}"},
		trial{name: "the goal is off", scenario: outage + "goals: {stays-up: off}"},
		trial{name: "all goals are off", scenario: outage + "goals: off"},
		trial{
			name:     "it has longer of its own",
			scenario: outage + "goals: {stays-up: {within: 1m, per: {web: {within: 1h}}}}",
		},
		trial{name: "one of two is lost", scenario: oneLost},
		trial{"its owner wants both", oneLost + "goals: {stays-up: {minReady: 100%, within: 0s}}",
			"stays-up", "fewer than 2 of its 2 pods ready", why("its kubelet is silent")},
		trial{
			"a drain takes both replicas",
			together + "workloads: [{name: web, replicas: 2, startOn: {g: 2}, startTime: 90s}]",
			"stays-up",
			"web had no ready pod for 1m30s",
			why("`drain node=g-0", "no disruption budget", "take 1m30s to be ready"),
		},
		trial{name: "a budget keeps one up",
			scenario: together + "workloads: [{name: web, replicas: 2, startOn: {g: 2}, startTime: 90s, maxUnavailable: 1}]"},
		trial{name: "a single replica moves", scenario: together + "workloads: [{name: web, replicas: 1, startOn: {g: 1}}]"},
		trial{
			name:     "it is scaled to nothing",
			scenario: web + "timeline: [{at: 1m, scaleWorkload: {name: web, replicas: 0}}]",
		},
		trial{name: "jobs and fillers are no services", scenario: twoNodes + `
workloads: [{name: job, replicas: 1, runFor: 2h}, {name: filler, replicas: 2, priority: -20}]
timeline: [{at: 5m, zoneOutage: {zone: a, for: 30m}}]`},
	)
}

func TestPodsRun(t *testing.T) {
	const third = "workloads: [{name: web, replicas: 3, cpu: 3}]\n"
	const pool = `duration: 6m
objects: [{kind: NodePool, metadata: {name: p}, spec: {template: {spec: {taints: [{key: team, value: data, effect: NoSchedule}]}}}}]
workloads: [{name: api, replicas: 3}]
`
	limited := idle(autoscaler.Policy{Limits: []autoscaler.Limit{{
		Unit: "nodes", Range: catalog.Range{Max: 2}, PerNode: func(autoscaler.NodeSize) float64 { return 1 },
	}}}, nil)
	try(
		t,
		idle(autoscaler.Policy{}, nil),
		trial{"the group is at its maximum", twoNodes + third, "pods-run", "web had 1 pod waiting to be ready for 1h30m",
			why("g is at its maximum of 2")},
		trial{name: "the run is too short to tell", scenario: twoNodes + third + "duration: 59m"},
		trial{
			"its owner allows less",
			twoNodes + third + "duration: 20m\ngoals: {pods-run: {within: 10m}}",
			"pods-run",
			"for 20m",
			nil,
		},
		trial{
			"the cloud has nothing",
			"groups: [{name: g, size: 2}]\ntimeline: [{at: 0s, optional: true, stockout: {reason: quota}}]\n" + third,
			"pods-run",
			"",
			why("the cloud is out of quota"),
		},
		trial{
			"a taint strands it",
			pool,
			"pods-run",
			"3 pods that no node could ever take",
			why("the taint team=data:NoSchedule"),
		},
		trial{name: "that is meant", scenario: pool + "goals: {pods-run: {except: [api]}}"},
		trial{"it is too large", twoNodes + "duration: 1m\nworkloads: [{name: big, replicas: 1, cpu: 9}]", "pods-run", "",
			why("no node of g has room for the 9 cpu")},
		trial{
			name:     "an expendable pod waits",
			scenario: twoNodes + "workloads: [{name: filler, replicas: 3, cpu: 3, priority: -20}]",
		},
		trial{
			name:     "it is no longer wanted",
			scenario: twoNodes + third + "timeline: [{at: 50m, scaleWorkload: {name: web, replicas: 2}}]",
		},
	)
	try(
		t,
		limited,
		trial{
			"the cluster is at its limit",
			"groups: [{name: g, size: 2}]\n" + third,
			"pods-run",
			"",
			why("limit of 2 nodes"),
		},
	)
}

func TestAHarmQuotesTheAutoscaler(t *testing.T) {
	struggles := idle(autoscaler.Policy{}, func(ctx context.Context, env autoscaler.Env) {
		send := func(method, path, body string) {
			r, _ := http.NewRequestWithContext(ctx, method, "http://"+wellknown.KubernetesHost+path, strings.NewReader(body))
			if response, err := env.Transport.RoundTrip(r); err == nil {
				response.Body.Close()
			}
		}
		send(http.MethodPost, "/api/v1/namespaces/default/events", `{"metadata": {"name": "e"}, "reason": "NotTriggerScaleUp",
			"message": "no\ngroup", "involvedObject": {"kind": "Pod", "namespace": "default", "name": "web-2"}}`)
		for range 6 {
			time.Sleep(10 * time.Minute)
			send(http.MethodGet, "/api/v1/nodes", "")
		}
	})
	try(t, struggles, trial{
		"a list is forbidden",
		`
groups: [{name: g, size: 2}]
workloads: [{name: web, replicas: 3, cpu: 3}]
timeline: [{at: 0s, apiFault: {op: kube.nodes.list, status: 403, code: Forbidden}}]`,
		"pods-run",
		"",
		why(
			"g could grow for it",
			"kube.nodes.list has failed 5 times running, with 403",
			`said: "NotTriggerScaleUp: no group"`,
		),
	})
}

func TestNodesRenew(t *testing.T) {
	const drained = twoNodes + "timeline: [{at: 1m, drain: {node: g-0}}]\n"
	const drifted = `groups: [{name: p, size: 2, instanceType: m5.xlarge}]
timeline: [{at: 2m, patch: {group: p, merge: {spec: {template: {metadata: {labels: {image: new}}}}}}}]
objects: [{kind: NodePool, metadata: {name: p}, spec: {disruption: {consolidateAfter: Never, budgets: [{nodes: "0"}]}}}]
`
	try(
		t,
		idle(autoscaler.Policy{}, nil),
		trial{
			"a budget holds a drain",
			drained + "workloads: [{name: db, replicas: 2, minAvailable: 2}]",
			"nodes-renew",
			"g-0, which was being drained, was held for 1h29m",
			why("the disruption budget db allows no eviction"),
		},
		trial{name: "the drain ends", scenario: drained + "workloads: [{name: db, replicas: 2, minAvailable: 1}]"},
		trial{
			"a pool's budget holds drift",
			drifted,
			"nodes-renew",
			"had drifted",
			why("the budgets of the NodePool p allow no disruption"),
		},
		trial{name: "the pool is left out", scenario: drifted + "goals: {nodes-renew: {except: [p]}}"},
	)
	const aging = "groups: [{name: g, size: 3, min: 3, age: 2h}]\nduration: 2h\n"
	try(t, idle(autoscaler.Policy{MaxNodeAge: time.Hour}, nil),
		trial{"old nodes stay", aging, "nodes-renew", "had expired", nil},
		trial{name: "they go in turn", scenario: aging + "goals: {nodes-renew: {within: 50m}}\n" +
			"timeline: [{at: 30m, repeat: {every: 40m}, deleteServer: {node: oldest}}]"},
	)
}

func TestNoChurn(t *testing.T) {
	const drains = twoNodes + `duration: 1h
workloads: [{name: db, replicas: 1}]
timeline:
  - {at: 2m, repeat: {every: 20m}, drain: {node: g-0, for: 2m}}
  - {at: 12m, repeat: {every: 20m}, drain: {node: g-1, for: 2m}}
`
	try(
		t,
		sim.None(),
		trial{
			"a pod is drained every ten minutes",
			drains,
			"no-churn",
			"evicted 4 times in 30m",
			why("`drain node=g-0", "`drain node=g-1"),
		},
		trial{name: "its owner allows that many", scenario: drains + "goals: {no-churn: {times: 6}}"},
		trial{name: "its owner counts a shorter time", scenario: drains + "goals: {no-churn: {within: 25m}}"},
	)
}

func TestNoWaste(t *testing.T) {
	const six = "groups: [{name: g, size: 6, min: 1}]\n"
	try(t, idle(autoscaler.Policy{ScaleDownDelay: 20 * time.Minute}, nil),
		trial{"empty nodes stay", six, "no-waste", "g had 5 empty nodes above its minimum for 1h30m", nil},
		trial{name: "it is still set to keep them", scenario: six + "duration: 79m"},
		trial{name: "they are the minimum", scenario: twoNodes},
		trial{name: "each has a pod", scenario: six + "workloads: [{name: web, replicas: 6, cpu: 3}]"},
		trial{"each has only an agent", six + "workloads: [{name: agent, daemonSet: true}]", "no-waste", "", nil},
	)
	try(t, idle(autoscaler.Policy{NoScaleDown: true}, nil), trial{name: "it is told to keep them", scenario: six})
	try(t, sim.None(), trial{name: "no autoscaler tends them", scenario: six})
}

func TestHarmIsAVerdictOnlyWhereNobodyIsToBlame(t *testing.T) {
	const outage = twoNodes + "workloads: [{name: web, replicas: 2}]\ntimeline: [{at: 5m, zoneOutage: {zone: a, for: 30m}}]\n"
	hurt := run(t, sim.None(), outage)
	assert.Equal(t, sim.Hurt, hurt.Status)
	assert.Equal(t, "misses stays-up", hurt.Reason)
	assert.Equal(t, 300.0, hurt.Harm[0].AtSeconds)
	assert.Contains(t, hurt.Goals, sim.InvariantState{Name: "stays-up", State: sim.Missed})

	failed := run(t, sim.None(), outage+"assert: [always: workloads.web.running == 2]")
	assert.Equal(t, sim.Failed, failed.Status)
	assert.Equal(t, hurt.Harm, failed.Harm)

	short := run(t, sim.None(), outage+"duration: 7m")
	assert.Equal(t, sim.Passed, short.Status)
	assert.Contains(
		t,
		short.Goals,
		sim.InvariantState{Name: "stays-up", State: sim.Open, Detail: "web had no ready pod for 2m of the 5m allowed"},
	)
}

func TestMistakesInGoalsAreRefused(t *testing.T) {
	for goals, want := range map[string]string{
		"{stay-up: off}":                       `did you mean "stays-up"?`,
		"{stays-up: {except: [wbe]}}":          `there is no workload "wbe"; did you mean "web"?`,
		"{no-waste: {except: [web]}}":          "no-waste is about groups",
		"{pods-run: {minReady: 2}}":            `pods-run has no setting "minReady"`,
		"{pods-run: {per: {web: {times: 2}}}}": `pods-run has no setting "times"`,
		"{stays-up: {per: {db: {}}}}":          `there is no workload "db"`,
		"never":                                "takes off",
	} {
		text := "cloud: aws\nduration: 1h\n" + twoNodes + "workloads: [{name: web, replicas: 1}]\ngoals: " + goals
		_, _, err := scenariofile.Load("test.yaml", []byte(text), registry.Catalog())
		assert.ErrorContains(t, err, want)
	}
}

func TestGoalsWhenWorkloadsMove(t *testing.T) {
	const pod = "template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a}]}}"
	deployed := func(strategy string) string {
		return twoNodes + "timeline: [{at: 5m, deploy: {name: a}}]\n" +
			"objects: [{kind: Deployment, metadata: {name: a}, spec: {replicas: 2, strategy: {type: " + strategy + "}, " + pod + "}}]"
	}
	drained := func(limit string) string {
		return twoNodes + "timeline: [{at: 5m, drain: {node: g-0}}]\n" +
			"objects: [{kind: Job, metadata: {name: a}, spec: {backoffLimit: " + limit + ", " + pod + "}}]"
	}
	const web = twoNodes + "workloads: [{name: web, replicas: 2, cpu: 1800m}]\n"
	try(
		t,
		idle(autoscaler.Policy{}, nil),
		trial{name: "a deploy rolls", scenario: deployed("RollingUpdate")},
		trial{"a deploy takes every pod", deployed("Recreate"), "stays-up", "a had no ready pod", why("the rollout")},
		trial{"a deploy is broken", web + "timeline: [{at: 5m, deploy: {name: web, broken: true}}]",
			"pods-run", "web had 1 pod waiting", why("a broken deploy")},
		trial{name: "a Job tries again", scenario: drained("1")},
		trial{
			"a Job gives up",
			drained("0"),
			"pods-run",
			"the Job a failed for good",
			why("was evicted", "backoffLimit is 0"),
		},
		trial{
			"a DaemonSet's pod has no room",
			web + "timeline: [{at: 5m, apply: {workloads: [{name: b, daemonSet: true, cpu: 3}]}}]",
			"pods-run",
			"b had 2 pods waiting",
			why("its node has no room"),
		},
	)
}
