package knownbugs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/knownbugs"
	"github.com/simrun/simrun/scenarios"
)

var entries = []scenarios.Known{
	{
		Autoscaler: scenarios.KindClusterAutoscaler,
		Versions:   ">=1.27 <1.33",
		Violates:   []string{"no-leak"},
		MayViolate: []string{"assert"},
		Line:       7,
	},
	{Autoscaler: scenarios.KindEscalator, Violates: []string{"no-thrash"}},
}

func TestAnEntryIsAboutOneKindAndItsVersions(t *testing.T) {
	for _, c := range []struct {
		kind, version string
		want          knownbugs.Bugs
	}{
		{scenarios.KindClusterAutoscaler, "1.30.2", entries[:1]},
		{scenarios.KindClusterAutoscaler, "v1.27.0-gke.1", entries[:1]},
		{scenarios.KindClusterAutoscaler, "1.33.0-gke.1", nil},
		{scenarios.KindClusterAutoscaler, "1.26.9", nil},
		{scenarios.KindEscalator, "", entries[1:]},
		{scenarios.KindReference, "", nil},
	} {
		bugs, err := knownbugs.Of(entries, c.kind, c.version)
		require.NoError(t, err)
		assert.Equal(t, c.want, bugs, "%s %s", c.kind, c.version)
	}
}

func TestARangeNeedsAVersion(t *testing.T) {
	_, err := knownbugs.Of(entries, scenarios.KindClusterAutoscaler, "")
	assert.ErrorContains(t, err, "line 7")
	assert.ErrorContains(t, err, "--autoscaler-version")
}

func TestABugCoversWhatItMustAndMayViolate(t *testing.T) {
	for invariant, want := range map[string]bool{"no-leak": true, "assert": true, "no-thrash": false} {
		assert.Equal(t, want, knownbugs.Bugs(entries[:1]).Cover(knownbugs.Violation{Invariant: invariant}), invariant)
	}
}

func TestALoggedErrorLimitsDeadlinesAndNotAssertions(t *testing.T) {
	bugs := knownbugs.Bugs{
		{Violates: []string{"no-surplus", "assert"}, Logged: []string{"not found"}, Function: []string{"f"}},
	}
	assert.True(t, bugs.Cover(knownbugs.Violation{Invariant: "assert", Assertion: "true"}))
	assert.True(t, bugs.Cover(knownbugs.Violation{Invariant: "no-surplus", Logged: []string{"it was not found"}}))
	assert.False(t, bugs.Cover(knownbugs.Violation{Invariant: "no-surplus"}))
}

func TestOnlyTheSameKindsOfFaultProvokeAnIncident(t *testing.T) {
	fault := func(effect string) scenarios.Step {
		return scenarios.Step{APIFault: &scenarios.APIFault{Op: "*.grow", Effect: effect}}
	}
	late, lost := fault(scenarios.EffectDelay), scenarios.Step{DeleteServer: &scenarios.Nodes{}}
	reclaimed, demand := scenarios.Step{Reclaim: &scenarios.Reclaim{}}, scenarios.Step{Load: &scenarios.Load{}}
	incident := &scenarios.Scenario{Timeline: []scenarios.Step{demand, late, lost}}
	ops := []catalog.Op{
		{Name: "c.grow", Write: true, Cloud: true}, {Name: "c.shrink", Write: true, Cloud: true},
		{Name: "c.list", Cloud: true}, {Name: "kube.nodes.patch", Write: true},
	}
	provokes := func(fired ...scenarios.Step) bool { return knownbugs.Run{Fired: fired, Ops: ops}.Provokes(incident) }
	for op, alike := range map[string]bool{"c.shrink": true, "*": true, "cloud.read": false, "kube.nodes.write": false} {
		step := scenarios.Step{APIFault: &scenarios.APIFault{Op: op, Effect: scenarios.EffectDelay}}
		assert.Equal(t, alike, provokes(lost, step), op)
	}
	assert.True(t, provokes(reclaimed, late))
	assert.True(t, provokes(late, scenarios.Step{ZoneOutage: &scenarios.ZoneFault{}}))
	assert.False(t, provokes(demand, lost))
	assert.False(t, provokes(lost, fault(scenarios.EffectThrottle)))

	flagged := &scenarios.Scenario{Autoscaler: scenarios.Autoscaler{Args: []string{"--memory-total=64:1000"}}}
	assert.True(t, knownbugs.Run{Args: []string{"--v=1", "--memory-total=8:9"}}.Provokes(flagged))
	assert.False(t, knownbugs.Run{Fired: []scenarios.Step{lost}, Args: []string{"--v=1"}}.Provokes(flagged))

	stalled := &scenarios.Scenario{Model: map[string]string{"clusterapi.machineSetDelay": "20m"}}
	assert.True(t, knownbugs.Run{Model: stalled.Model}.Provokes(stalled))
	assert.False(t, knownbugs.Run{Fired: []scenarios.Step{lost}}.Provokes(stalled))
}
