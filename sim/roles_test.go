package sim_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/sim"
)

const heldToARole = `
cloud: aws
duration: 40m
groups: [{name: workers, size: 1, min: 1}]
workloads: [{name: web, replicas: 3, cpu: 3}]
objects:
  - {kind: ClusterRole, metadata: {name: "system:scaler"}, rules: [{apiGroups: ["*"], resources: [RESOURCES], verbs: ["*"]}]}
  - kind: ClusterRoleBinding
    metadata: {name: scaler}
    roleRef: {kind: ClusterRole, name: "system:scaler"}
    subjects: [{kind: ServiceAccount, name: scaler, namespace: kube-system}]
autoscaler: {serviceAccount: kube-system/scaler}
goals: {pods-run: {within: 10m}}
invariants: {demand-met: {within: 15m}}
`

func runWithRole(t *testing.T, resources, rest string) sim.Result {
	sc := fixture.Scenario(t, strings.Replace(heldToARole, "RESOURCES", resources, 1)+rest)
	return sim.Run(t.Context(), t, sc, reference.New(), sim.Options{})
}

func TestAMissingRuleHurtsAndIsNamed(t *testing.T) {
	allowed, denied := runWithRole(t, `"*"`, ""), runWithRole(t, "nodes", "")
	require.Equal(t, sim.Passed, allowed.Status, allowed.Reason)
	assert.Empty(t, allowed.Forbidden)

	require.Equal(t, sim.Hurt, denied.Status, denied.Reason)
	assert.Regexp(
		t,
		`the roles of kube-system/scaler lack \{apiGroups: \[""\], resources: \[pods\], verbs: \[list`,
		denied.Harm[0].Why,
	)
	assert.Equal(t, "pods", denied.Forbidden[0].Resource)
	told := slices.DeleteFunc(denied.Story, func(e sim.Event) bool { return !strings.Contains(e.Text, "403 Forbidden") })
	assert.Len(t, told, len(denied.Forbidden), "the story tells of each rule once")

	for _, tt := range []struct {
		before, after sim.Result
		want          int
	}{{allowed, denied, len(denied.Forbidden)}, {denied, denied, 0}, {denied, allowed, 0}} {
		c, err := reports.Compare(reports.Side{Runs: []sim.Result{tt.before}}, reports.Side{Runs: []sim.Result{tt.after}})
		require.NoError(t, err)
		assert.Equal(t, tt.want, c.Totals().NewlyForbidden)
	}
}

func TestARoleThatIsMendedCountsAtOnce(t *testing.T) {
	r := runWithRole(t, "nodes", `
timeline:
  - at: 2m
    apply: {objects: [{kind: ClusterRole, metadata: {name: "system:scaler"}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}]}
assert: [{always: groups.workers.target == 1, until: 2m}, {finally: workloads.web.ready == 3}]`)
	assert.Equal(t, sim.Passed, r.Status, r.Violations)
}

func TestWhatNeedsBinariesIsSkippedInProcess(t *testing.T) {
	const cluster = "cloud: aws\nduration: 1m\ngroups: [{name: workers, size: 1}]\n"
	for _, rest := range []string{"alongside: [{kind: descheduler}]", "autoscaler: {replicas: 2}"} {
		r := sim.Run(t.Context(), t, fixture.Scenario(t, cluster+rest), reference.New(), sim.Options{})
		assert.Equal(t, sim.Skipped, r.Status, rest)
	}
}
