//go:build linux && (amd64 || arm64)

package binary_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/sim"
)

// controllers runs every program of a scenario as the test's controller, whose first argument is what it does.
func controllers(t *testing.T) func(t *testing.T, rest string) sim.Result {
	fixture.Slow(t)
	program := open(t, build(t, "./testdata/controller"))
	return func(t *testing.T, rest string) sim.Result {
		// It knows of no cloud.
		sc := small(t, "aws", strings.Replace(rest+"\ninvariants: {}", "invariants: {}",
			"invariants: {groups-discovered: off, demand-met: {within: 5m}}", 1))
		result := run(t, program, sc)
		require.NotContains(t, []sim.Status{sim.Error, sim.Skipped}, result.Status, result.Reason)
		require.Equal(t, result.TraceHash, run(t, program, sc).TraceHash)
		return result
	}
}

func as(mode string) string { return "{kind: command, args: [" + mode + "]" }

func TestEachProgramAnswersForItsOwnDeeds(t *testing.T) {
	play := controllers(t)
	const guarded = "workloads: [{name: web, replicas: 2, minAvailable: 2, startTime: 6m}]\n"
	t.Run("the autoscaler is blamed for what it does, beside another", func(t *testing.T) {
		r := play(t, guarded+"autoscaler: "+as("delete-pods")+"}\nalongside: ["+as("idle")+", name: other}]")
		require.Contains(t, r.Violated(), "budgets-respected")
		assert.Equal(t, "command", r.Violations[0].Program)
		assert.Equal(t, "main.ask", r.Violations[0].Callers[0].Function)
	})
	t.Run("another's deed hurts, and names who did it", func(t *testing.T) {
		r := play(t, guarded+"autoscaler: "+as("idle")+"}\nalongside: ["+as("delete-pods")+", name: other}]")
		requireStatus(t, sim.Hurt, r)
		assert.Contains(t, r.Harm[0].Why, "other")
		assert.Equal(t, "other", r.Alongside[0].Name)
	})
	t.Run("the autoscaler answers for a program that serves it", func(t *testing.T) {
		r := play(t, guarded+"autoscaler: "+as("idle")+"}\nalongside: ["+as("delete-pods")+", name: other, ports: [1]}]")
		assert.Contains(t, r.Violated(), "budgets-respected")
	})
	t.Run("another's crash is its own", func(t *testing.T) {
		r := play(t, "autoscaler: "+as("idle")+"}\nalongside: ["+as("unknown")+", name: other}]")
		require.Equal(t, []string{"no-crash"}, r.Violated())
		assert.Equal(t, "other", r.Violations[0].Program)
	})
	for _, fault := range []string{"restart: {for: 9m, program: %s}", "apiFault: {op: kube.nodes.list, program: %s}"} {
		for program, blamed := range map[string]bool{"other": true, "autoscaler": false} {
			step := strings.Replace(fault, "%s", program, 1)
			t.Run(step, func(t *testing.T) {
				r := play(t, "workloads: [{name: web, replicas: 3, cpu: 3}]\nautoscaler: "+as("idle")+"}\n"+
					"alongside: ["+as("idle")+", name: other}]\ntimeline: [{at: 30s, "+step+"}]")
				assert.Equal(t, blamed, slices.Equal(r.Violated(), []string{"demand-met"}), r.Violations)
			})
		}
	}
}

func TestOnlyTheLeaderActs(t *testing.T) {
	play := controllers(t)
	const cutOff = ", replicas: 2}\ntimeline: [{at: 2m, apiFault: {op: kube.leases.write, program: leader}}]"
	t.Run("a leader that stops is excused its panic", func(t *testing.T) {
		r := play(t, "autoscaler: "+as("lead")+cutOff)
		requireStatus(t, sim.Passed, r)
		assert.Contains(t, r.Invariants, sim.InvariantState{Name: "one-leader", State: sim.Held})
		require.Len(t, r.Excused, 1)
		assert.Contains(t, r.Excused[0].Message, "command-0: it crashed: panic: leader election lost")
	})
	t.Run("one that goes on is not", func(t *testing.T) {
		r := play(t, "autoscaler: "+as("cling")+cutOff)
		require.Equal(t, []string{"one-leader"}, r.Violated())
		assert.Regexp(
			t,
			"command-0: .* after its lease had run out, while command-1 led",
			r.Violations[len(r.Violations)-1].Message,
		)
	})
	t.Run("one that hears late of a renewal could not know better", func(t *testing.T) {
		r := play(t, "autoscaler: "+as("wait-for-answers")+", replicas: 2}\n"+
			"timeline: [{at: 2m, apiFault: {op: kube.leases.write, program: leader, effect: delay, delay: 40s, count: 1}}]")
		requireStatus(t, sim.Passed, r)
		require.Len(t, r.Excused, 1)
		assert.Regexp(t, "command-0: .* while command-1 led", r.Excused[0].Message)
	})
	t.Run("a lease that is taken early excuses nobody", func(t *testing.T) {
		r := play(t, "autoscaler: "+as("seize")+", replicas: 2}")
		require.Equal(t, []string{"one-leader"}, r.Violated())
		assert.Contains(t, r.Violations[0].Message, "had taken a lease that had not run out")
	})
	t.Run("replicas that elect nobody act at once", func(t *testing.T) {
		r := play(t, "autoscaler: "+as("annotate")+", replicas: 2}")
		require.Equal(t, []string{"one-leader"}, r.Violated())
	})
	t.Run("a dead leader excuses its standby for no longer than the lease", func(t *testing.T) {
		const pending = "workloads: [{name: web, replicas: 1, cpu: 3}]\n" +
			"timeline: [{at: 1m, restart: {for: 1h}}, {at: 2m, scaleWorkload: {name: web, replicas: 3}}]\nautoscaler: "
		assert.Equal(t, []string{"demand-met"}, play(t, pending+as("lead")+", replicas: 2}").Violated())
		assert.Empty(t, play(t, pending+as("lead")+", replicas: 1}").Violated())
	})
}

func TestProgramsReachEachOthersPortsOnOneClock(t *testing.T) {
	fixture.Slow(t)
	sc := small(t, "aws", "autoscaler: "+as("call")+"}\npublic: [/etc/greeting]\n"+
		"alongside: ["+as("serve")+", name: provider, ports: [8086], files: {/etc/greeting: hello}}]\n"+
		"timeline: [{at: 90s, restart: {for: 1m, program: provider}}]")
	var heard []string
	trace := func(e sim.Event) {
		if e.Kind == sim.EventLog {
			heard = append(heard, e.Text)
		}
	}
	r := sim.Run(t.Context(), t, sc, open(t, build(t, "./testdata/controller")), sim.Options{Trace: trace})
	require.GreaterOrEqual(t, len(heard), 3, r.Reason)
	assert.Equal(t, []string{"command: hello at 00:55", "command: no answer", "command: hello at 02:55"}, heard[:3])
}

func TestWhichBinaryPlaysWhichPart(t *testing.T) {
	fixture.Slow(t)
	path := build(t, "./testdata/controller")
	named := func(name string) *binary.Binary {
		b, err := binary.Open(path, binary.Options{Name: name})
		require.NoError(t, err)
		return b
	}
	upstream := open(t, lookalike(t, nil))
	for _, tt := range []struct {
		text     string
		binaries []*binary.Binary
		want     string
	}{
		{"alongside: [{kind: karpenter}]", []*binary.Binary{named("")}, "karpenter needs --binary karpenter=FILE"},
		{"alongside: [{kind: command}]", []*binary.Binary{named("")}, "its autoscaler needs a --binary"},
		{"alongside: [{kind: karpenter}]", []*binary.Binary{named("karpenter")}, "but its binary is of the kind command"},
		{"", []*binary.Binary{named(""), upstream}, "could be command or cluster-autoscaler"},
		{"autoscaler: {files: {kubeconfig: x}}", []*binary.Binary{named("")}, "simrun needs the name kubeconfig"},
		{"autoscaler: {files: {/var/run: x}}", []*binary.Binary{named("")}, "simrun needs the name /var/run"},
		{"autoscaler: {files: {program/x: x}}", []*binary.Binary{named("")}, "simrun needs the name program/x"},
	} {
		assert.Contains(t, run(t, binary.Together(tt.binaries...), small(t, "aws", tt.text)).Reason, tt.want)
	}
}

func TestALackThatItDoesWithoutExcusesNothing(t *testing.T) {
	play := controllers(t)
	const held = `
workloads: [{name: web, replicas: 3, cpu: 3}]
objects:
  - {kind: ClusterRole, metadata: {name: it}, rules: [{apiGroups: [""], resources: [nodes], verbs: [VERBS]}]}
  - {kind: ClusterRoleBinding, metadata: {name: it}, roleRef: {kind: ClusterRole, name: it}, subjects: [{kind: Group, name: "system:authenticated"}]}
autoscaler: {kind: command, args: [read-and-annotate], serviceAccount: default/it}`
	r := play(t, strings.Replace(held, "VERBS", "list, patch", 1))
	assert.Equal(t, "services", r.Forbidden[0].Resource)
	assert.Equal(t, []string{"demand-met"}, r.Violated())
	assert.Empty(t, play(t, strings.Replace(held, "VERBS", "list", 1)).Violated())
}
