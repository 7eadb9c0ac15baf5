package invariants_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/sim"
)

const resizedTwice = `cloud: aws
duration: 20m
groups: [{name: workers, size: 1}]
autoscaler: {kind: none}
timeline:
  - {at: 1m, resize: {size: 2}}
  - {at: 10m, resize: {size: 3}}
`

func runWith(t *testing.T, custom ...invariants.Custom) sim.Result {
	return sim.Run(t.Context(), t, fixture.Scenario(t, resizedTwice), sim.None(), sim.Options{Invariants: custom})
}

func TestAWatcherHasItsOwnStateInEachRunAndSeesCauses(t *testing.T) {
	oneLaunch := invariants.Custom{Name: "one-launch", Start: func() invariants.Watcher {
		launches := 0
		return invariants.Watcher{Change: func(_ invariants.View, c invariants.Change) error {
			if c.Kind == invariants.ServerLaunched {
				launches++
			}
			if launches > 1 {
				return fmt.Errorf("%s: %s, %s on line %d", c.Node, c.Cause.Actor, c.Cause.Verb, c.Cause.Line)
			}
			return nil
		}}
	}}
	for range 2 {
		want := sim.Violation{
			Invariant: "one-launch",
			AtSeconds: 605,
			Group:     "workers",
			Message:   "workers-2: scenario, resize on line 7",
		}
		require.Equal(t, []sim.Violation{want}, runWith(t, oneLaunch).Violations)
	}
}

func TestACustomInvariantThatCannotWorkIsAnError(t *testing.T) {
	fails := func(invariants.View) error { return errors.New("no") }
	for want, custom := range map[string]invariants.Custom{
		"needs a Name":                {Check: fails},
		"either a Check or a Start":   {Name: "mine"},
		"already an invariant called": {Name: "no-leak", Check: fails},
		"needs a Change or a Check":   {Name: "mine", Start: func() invariants.Watcher { return invariants.Watcher{} }},
		"cannot start":                {Name: "mine", Start: func() invariants.Watcher { panic("no") }},
	} {
		r := runWith(t, custom)
		require.Equal(t, sim.Error, r.Status)
		require.Contains(t, r.Reason, want)
	}
}

func TestListHasTheInvariantsOfAResultInOrder(t *testing.T) {
	mine := invariants.Custom{Name: "mine", Check: func(invariants.View) error { return nil }}
	states, listed := runWith(t, mine).Invariants, invariants.List(mine)
	require.Len(t, listed, len(states))
	for i, invariant := range listed {
		require.Equal(t, states[i].Name, invariant.Name)
		require.Equal(t, invariant.Name == "mine", invariant.Promise == "")
	}
}
