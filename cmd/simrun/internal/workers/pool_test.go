package workers_test

import (
	"context"
	"errors"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// The command's scripts cover each way that an autoscaler can misbehave.

func TestMain(m *testing.M) {
	workers.Serve(func(job workers.Job) (sim.Autoscaler, error) {
		if job.Scenario.Name == "unresolved" {
			return nil, errors.New("no such autoscaler")
		}
		return autoscaler.Planner(byName), nil
	})
	os.Exit(m.Run())
}

var poisoned bool

// byName does what the scenario's name says, and gives its process id as its version.
func byName(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
	return &autoscaler.Plan{
		Identity: autoscaler.Identity{Version: strconv.Itoa(os.Getpid())},
		Policy:   func(scenarios.Group) autoscaler.Policy { return autoscaler.Policy{} },
		Main: func(ctx context.Context, _ autoscaler.Env) error {
			if sc.Name == "exit" || poisoned {
				os.Exit(0)
			}
			poisoned = sc.Name == "poison"
			for sc.Name == "spin" { //nolint:staticcheck // It is meant to.
			}
			<-ctx.Done()
			return nil
		},
	}, nil
}

func job(t testing.TB, name string) workers.Job {
	return workers.Job{
		Scenario: fixture.Scenario(
			t,
			"{name: "+name+", cloud: aws, duration: 1m, groups: [{name: g, size: 1}], autoscaler: {kind: none}}",
		),
	}
}

func newPool(t testing.TB) *workers.Pool {
	p := workers.New(1)
	t.Cleanup(p.Close)
	return p
}

func TestWorkerIsReusedUntilItIsStuck(t *testing.T) {
	p := newPool(t)
	first := p.Run(t.Context(), job(t, "rest"))
	require.Equal(t, sim.Passed, first.Status, first.Reason)
	assert.Equal(t, first.Autoscaler.Version, p.Run(t.Context(), job(t, "rest")).Autoscaler.Version)

	spin := job(t, "spin")
	spin.Patience = 200 * time.Millisecond
	require.NotEmpty(t, p.Run(t.Context(), spin).Stacks)

	after := p.Run(t.Context(), job(t, "rest"))
	assert.NotEqual(t, first.Autoscaler.Version, after.Autoscaler.Version)
	assert.Equal(t, first.TraceHash, after.TraceHash)
}

func TestEvenACleanExitIsACrash(t *testing.T) {
	result := newPool(t).Run(t.Context(), job(t, "exit"))
	assert.Equal(t, sim.Failed, result.Status)
	require.Len(t, result.Violations, 1)
	assert.Equal(t, "no-crash", result.Violations[0].Invariant)
}

func TestDeathLeftByAnEarlierRunIsNotBlamedOnTheAutoscaler(t *testing.T) {
	p := newPool(t)
	require.Equal(t, sim.Passed, p.Run(t.Context(), job(t, "poison")).Status)
	result := p.Run(t.Context(), job(t, "rest"))
	assert.Equal(t, sim.Error, result.Status)
	assert.Contains(t, result.Reason, "not when the run was repeated")
}

func TestResolverErrorIsTheResult(t *testing.T) {
	result := newPool(t).Run(t.Context(), job(t, "unresolved"))
	assert.Equal(t, sim.Error, result.Status)
	assert.Equal(t, "no such autoscaler", result.Reason)
}

// BenchmarkRun measures a run that does next to nothing, so mostly the trip to the worker.
func BenchmarkRun(b *testing.B) {
	p, j := newPool(b), job(b, "rest")
	p.Run(b.Context(), j)
	for b.Loop() {
		p.Run(b.Context(), j)
	}
}
