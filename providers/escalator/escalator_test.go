package escalator

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/internal/escalatorconf"
	"github.com/simrun/simrun/sim"
)

const builds = `
cloud: aws
duration: 1h
groups: [{name: builds, size: 2, min: 1, max: 20}]
workloads: [{name: jobs, replicas: 4, group: builds}]
`

const fleet = "autoscaler: {kind: escalator, config: {node_groups: [{name: builds, aws: {launch_template_id: lt-1, launch_template_version: '1', resource_tagging: true}}]}}\n"

func TestTheVersionIsTheModules(t *testing.T) {
	modules, err := os.ReadFile("../../go.mod")
	require.NoError(t, err)
	require.Contains(t, string(modules), "github.com/atlassian/escalator v"+escalatorconf.Version+"\n")
}

func TestRuns(t *testing.T) {
	for name, c := range map[string]struct{ text, reason string }{
		"a fleet": {fleet + `
timeline: [{at: 5m, scaleWorkload: {name: jobs, replicas: 20}}]
assert: [finally: 'groups.builds.ready == 8 && calls["aws.CreateFleet"] == 1 && calls["aws.CreateOrUpdateTags"] == 1']`, ""},
		"a restart between a fleet and its attachment": {fleet + `
invariants: {no-leak: {within: 30m}}
timeline: [{at: 5m, scaleWorkload: {name: jobs, replicas: 20}}, {before: aws.AttachInstances, restart: {}}]`, "violates no-leak"},
		"an assumed role": {`
autoscaler: {kind: escalator, args: ["--aws-assume-role-arn=arn:aws:iam::000000000000:role/e", --scaninterval, 30s]}
assert: [finally: 'calls["aws.AssumeRole"] >= 1 && calls["aws.DescribeAutoScalingGroups"] >= 120']`, ""},
		"dry mode": {`
autoscaler: {kind: escalator, args: [--drymode]}
timeline: [{at: 0s, scaleWorkload: {name: jobs, replicas: 20}}]
assert: [finally: 'calls["cloud.write"] == 0']`, ""},
		"calls": {`
autoscaler: {kind: escalator, loop: false}
timeline:
  - {at: 1m, call: {increaseSize: 2, expect: ok}}
  - {at: 9m, call: {deleteNodes: [builds-0], times: 2, expect: ok}}
  - {at: 20m, call: {decreaseTargetSize: 3, expect: error}}
assert: [finally: 'groups.builds.ready == 3 && !nodes["builds-0"].exists']`, ""},
		"dropped and stale watches": {`
autoscaler: {kind: escalator}
timeline:
  - {at: 2m, dropWatch: {resource: "*"}}
  - {at: 4m, staleReads: {op: kube.pods.read, lag: 3m, for: 5m}}
  - {at: 5m, scaleWorkload: {name: jobs, replicas: 8}}
assert: [{always: groups.builds.target == 2, until: 7m}, finally: groups.builds.ready == 3]`, ""},
		"a stale watch that resumes is late only once": {`
autoscaler: {kind: escalator}
timeline:
  - {at: 1m, staleReads: {op: kube.pods.read, lag: 3m, for: 30m}}
  - {at: 4m30s, scaleWorkload: {name: jobs, replicas: 5}}
  - {at: 5m30s, scaleWorkload: {name: jobs, replicas: 20}}
assert: [{always: groups.builds.target <= 3, until: 8m30s}, {always: groups.builds.target > 3, from: 9m30s}]`, ""},
		"a stale watch's first listing is not late": {`
autoscaler: {kind: escalator}
timeline:
  - {at: 1m, staleReads: {op: kube.pods.read, lag: 10m, for: 30m}}
  - {at: 2m, scaleWorkload: {name: jobs, replicas: 20}}
  - {at: 3m, restart: {}}
assert: [{always: groups.builds.target == 2, until: 3m}, {always: groups.builds.target > 3, from: 6m}]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			sc := fixture.Scenario(t, builds+c.text)
			r := sim.Run(t.Context(), t, sc, New(), sim.Options{})
			require.Equal(t, c.reason, r.Reason, r.Violations)
			require.Equal(t, r.TraceHash, sim.Run(t.Context(), t, sc, New(), sim.Options{}).TraceHash)
		})
	}
}

func TestAFatalLogIsAnExitAndItStartsAgain(t *testing.T) {
	sc := fixture.Scenario(t, builds+fleet+`
timeline:
  - {at: 1m, apiFault: {op: aws.AttachInstances, effect: conflict, count: 3}}
  - {at: 5m, scaleWorkload: {name: jobs, replicas: 8}}
assert: [finally: groups.builds.ready == 3]`)
	var log []string
	r := sim.Run(t.Context(), t, sc, New(), sim.Options{Trace: func(e sim.Event) {
		if e.Kind == sim.EventLog {
			log = append(log, e.Text)
		}
	}})
	require.Equal(t, sim.Passed, r.Status, r.Violations)
	require.Len(t, r.Excused, 1)
	require.Contains(t, r.Excused[0].Message, "exit status 1: reached maximum number of consecutive failures")
	require.True(t, slices.ContainsFunc(log, func(line string) bool { return strings.HasPrefix(line, "level=fatal") }))
}

func TestSettingsThatEscalatorWouldRefuse(t *testing.T) {
	for settings, want := range map[string]string{
		"args: [--scan-interval=10s]":                                          "autoscaler.args[0]: unknown flag: --scan-interval",
		"args: [--drymode, -v, 9]":                                             "autoscaler.args[1]: --loglevel must be from 0 to 5",
		"config: {node_groups: [{name: builds, min_nodes: 3}]}":                "autoscaler.config.node_groups[0]: Escalator 1.16.2 refuses this: min_nodes must be less",
		"config: {node_groups: [{name: builds, label_key: team}]}":             "lack the label team=",
		"config: {node_groups: [{name: builds, max_node_age: one whole day}]}": "max_node_age failed to parse",
	} {
		_, err := autoscaler.PlanFor(New(), fixture.Scenario(t, builds+"autoscaler: {kind: escalator, "+settings+"}"))
		var misconfigured *autoscaler.Misconfigured
		require.ErrorAs(t, err, &misconfigured, settings)
		require.ErrorContains(t, err, want)
	}
}

func TestPodsThatEscalatorDoesNotCountAreWarnedOf(t *testing.T) {
	plan, err := autoscaler.PlanFor(
		New(),
		fixture.Scenario(t, strings.Replace(builds, ", group: builds", "", 1)+"autoscaler: {kind: escalator}"),
	)
	require.NoError(t, err)
	require.Len(t, plan.Warnings, 1)
	require.Equal(t, "workloads[0]", plan.Warnings[0].Path)
}

func TestAnotherAutoscalersArgsAreSkipped(t *testing.T) {
	r := sim.Run(
		t.Context(),
		t,
		fixture.Scenario(t, builds+"autoscaler: {args: [--scan-interval=10s]}"),
		New(),
		sim.Options{},
	)
	require.Equal(t, sim.Skipped, r.Status)
	require.Contains(t, r.Reason, "not written for Escalator")
}
