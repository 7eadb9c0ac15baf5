package invariants

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/scenarios"
)

func TestAssertions(t *testing.T) {
	asserting := func(a scenarios.Assertion) func(*scenarios.Scenario, *autoscaler.Policy) {
		return func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
			sc.Duration, sc.Assert, sc.Workloads[0].Replicas = time.Hour, []scenarios.Assertion{a}, 5
		}
	}
	// The target is 5 from 10m to 20m, and 4 otherwise.
	bump := func(p *past) {
		p.wait(10 * time.Minute)
		p.resize(5)
		p.wait(10 * time.Minute)
		p.resize(4)
		p.wait(40 * time.Minute)
	}
	var trials []trial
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
			trials = append(trials, trial{source(a), want, asserting(a), bump})
		}
	}
	judgeAll(t, judge.Assert, trials...)
}

func TestAFailedAssertionTellsTheValues(t *testing.T) {
	p := newPast(t, func(sc *scenarios.Scenario, _ *autoscaler.Policy) {
		sc.Assert = []scenarios.Assertion{{Name: "full", Always: "groups.workers.ready > workloads.web.running + 4", Line: 7}}
	})
	require.Equal(t, []judge.Violation{
		{
			Invariant: judge.Assert,
			Line:      7,
			Assertion: "full",
			Message:   "full: `groups.workers.ready > workloads.web.running + 4` does not hold: workers.ready is 4, web.running is 0",
		},
	}, p.found)
}

func TestMistakesInAssertionsAreFoundAtLoad(t *testing.T) {
	for source, want := range map[string]string{
		"groups.my-pool.ready > 0":       `write groups["my-pool"]`,
		`groups["my-poll"].ready > 0`:    `did you mean "my-pool"?`,
		`groups["my-pool"].redy > 0`:     `did you mean "ready"?`,
		`group["my-pool"].ready > 0`:     `did you mean "groups"?`,
		"workloads.web.pending == 0":     `workloads has no "web"`,
		`nodes["my-poll-1"].exists`:      `did you mean "my-pool"?`,
		`nodes["first"].exists`:          "write GROUP-N",
		`calls["aws.SetDesired"] == 0`:   "no operation on this cloud matches",
		`groups["my-pool"].ready`:        "must be true or false",
		`groups["my-pool"].oldest < 600`: `duration("10m")`,
		`groups["my-pool"].ready = 3`:    "compare with ==",
		"evictions\u00a0== 0":            "no-break space",
	} {
		sc := &scenarios.Scenario{
			Groups: []scenarios.Group{{Name: "my-pool"}},
			Assert: []scenarios.Assertion{{Finally: source}},
		}
		problems := checkAssertions(sc, []catalog.Op{{Name: "aws.SetDesiredCapacity"}})
		require.Len(t, problems, 1, source)
		require.Equal(t, "assert[0].finally", problems[0].Path)
		require.Contains(t, problems[0].Message, want)
	}
}
