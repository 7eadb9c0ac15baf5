package invariants_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// bump holds the target at 5 from 10m to 20m, and at 4 otherwise.
var bump = autoscaler.Planner(func(*scenarios.Scenario) (*autoscaler.Plan, error) {
	main := func(ctx context.Context, env autoscaler.Env) error {
		for _, target := range []string{"5", "4"} {
			time.Sleep(10 * time.Minute)
			form := strings.NewReader("Action=SetDesiredCapacity&AutoScalingGroupName=workers&DesiredCapacity=" + target)
			r, _ := http.NewRequestWithContext(ctx, http.MethodPost, "https://autoscaling.us-east-1.amazonaws.com/", form)
			response, err := env.Transport.RoundTrip(r)
			if err != nil {
				return err
			}
			response.Body.Close()
		}
		<-ctx.Done()
		return nil
	}
	return &autoscaler.Plan{Identity: autoscaler.Identity{Kind: scenarios.KindCommand}, Main: main}, nil
})

func failuresOf(t *testing.T, a scenarios.Assertion) []sim.Violation {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1h
groups: [{name: workers, size: 4}]
workloads: [{name: web, replicas: 5, cpu: 3}]
timeline: [{at: 0s, stockout: {}}]`)
	sc.Assert = []scenarios.Assertion{a}
	r := sim.Run(t.Context(), t, sc, bump, sim.Options{})
	require.NotEqual(t, sim.Error, r.Status, r.Reason)
	return slices.DeleteFunc(r.Violations, func(v sim.Violation) bool { return v.Invariant != judge.Assert })
}

func TestAssertions(t *testing.T) {
	for want, assertions := range map[string][]scenarios.Assertion{
		"held": {
			{Always: "groups.workers.target >= 4"},
			{Always: "groups.workers.target == 4", From: 21 * time.Minute},
			{Always: "groups.workers.target == 4", Until: new(9 * time.Minute)},
			{Eventually: "groups.workers.target == 5"},
			{Eventually: `now > duration("30m") && now < duration("31m")`},
			{Finally: "groups.workers.target == 5", Until: new(15 * time.Minute)},
			{Finally: `workloads.web.running == 4 && workloads.web.pending == 1 && groups.workers.oldest == duration("2h")`},
			{Finally: `nodes["workers-3"].ready && !nodes["workers-4"].exists && size(nodes) == 4`},
			{Finally: `calls["cloud.*"] == 2 && calls["kube.*"] == 0`},
			{Finally: `groups.all(g, groups[g].ready == 4) && "workers" in groups`},
		},
		"violated": {
			{Always: "groups.workers.target == 4"},
			{Always: `groups.workers.oldest < duration("119m")`},
			{Always: `calls["cloud.write"] < 2`},
			{Eventually: "groups.workers.target == 6"},
			{Eventually: "groups.workers.target == 5", From: 21 * time.Minute},
			{Finally: "groups.workers.target == 5"},
			{Finally: "1 / groups.workers.launched >= 0"},
		},
	} {
		for _, a := range assertions {
			t.Run(a.Always+a.Eventually+a.Finally, func(t *testing.T) {
				failures := failuresOf(t, a)
				require.Equal(t, want == "violated", len(failures) > 0, failures)
			})
		}
	}
}

func TestAFailedAssertionTellsTheValues(t *testing.T) {
	a := scenarios.Assertion{Name: "full", Always: "groups.workers.ready > workloads.web.running", Line: 7}
	require.Equal(t, []sim.Violation{{
		Invariant: judge.Assert, Line: 7, Assertion: "full",
		Message: "full: `groups.workers.ready > workloads.web.running` does not hold: workers.ready is 4, web.running is 4",
	}}, failuresOf(t, a))
}
