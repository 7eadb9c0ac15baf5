package command

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func (w witness) run(t *testing.T) sim.Result {
	return sim.Run(t.Context(), t, &w.scenario, inProcess[w.scenario.Autoscaler.Kind], sim.Options{Catch: w.defect})
}

// without returns the witness with one invariant unable to fire. Two have no switch, so they lose
// what they would judge.
func (w witness) without(invariant string) witness {
	switch sc := &w.scenario; invariant {
	case judge.Assert:
		sc.Assert = nil
	case judge.StepFired:
		sc.Timeline = slices.Clone(sc.Timeline)
		for i := range sc.Timeline {
			sc.Timeline[i].Optional = true
		}
	default:
		settings := map[string]scenarios.InvariantSettings{}
		maps.Copy(settings, sc.Invariants)
		settings[invariant] = scenarios.InvariantSettings{Off: true}
		sc.Invariants = settings
	}
	return w
}

func TestTheCorpusFailsWithoutAnyOneInvariant(t *testing.T) {
	fixture.Slow(t)
	witnesses := shortestWitnesses(fixture.Corpus(t, ""))
	for _, invariant := range registry.Catalog().Invariants {
		if invariant.OfPools {
			continue // The misdeeds in karpenterconf are their witnesses.
		}
		t.Run(invariant.Name, func(t *testing.T) {
			w, found := witnesses[invariant.Name]
			require.True(t, found, "no defect and no Escalator bug in the corpus violates it")
			with := w.run(t)
			require.Contains(t, []sim.Status{sim.Caught, sim.Known}, with.Status, "%s: %s", w.scenario.Name, with.Reason)
			without := w.without(invariant.Name).run(t)
			assert.Equal(t, sim.Failed, without.Status, w.scenario.Name)
			assert.Contains(t, without.Reason, invariant.Name)
		})
	}
}

func TestNoHarmlessFaultHidesADefect(t *testing.T) {
	fixture.Slow(t)
	late := func(count int) *scenarios.APIFault {
		return &scenarios.APIFault{Op: "*", Effect: scenarios.EffectDelay, Delay: time.Millisecond, Count: count}
	}
	for name, fault := range map[string]scenarios.Step{
		"every request is 1 ms late":  {APIFault: late(0)},
		"one is every ten minutes":    {APIFault: late(1), Repeat: &scenarios.Repeat{Every: 10 * time.Minute}},
		"the cloud's reads are stale": {StaleReads: &scenarios.StaleReads{Op: "cloud.read", Lag: 5 * time.Second}},
		"no event can be written":     {APIFault: &scenarios.APIFault{Op: "kube.events.write", Effect: scenarios.EffectError}},
	} {
		fault.Optional = true
		for _, sc := range fixture.Corpus(t, "") {
			for defect := range sc.Catches {
				t.Run(name+"/"+sc.Name+"/"+defect, func(t *testing.T) {
					w := witness{*sc, defect}
					w.scenario.Autoscaler.Defects, w.scenario.Timeline = []string{defect}, append(slices.Clip(sc.Timeline), fault)
					result := w.run(t)
					assert.Equal(t, sim.Caught, result.Status, result.Reason)
				})
			}
		}
	}
}

func TestTheTrackRecordHasEveryIncidentAndKnownBug(t *testing.T) {
	record, err := os.ReadFile("../../../docs/track-record.md")
	require.NoError(t, err)
	for _, sc := range fixture.Corpus(t, "") {
		if slices.Contains(sc.Tags, "incident") {
			assert.NotEmpty(t, sc.Source, sc.Name)
		}
		if sc.Source != "" || len(sc.Known) > 0 {
			assert.True(
				t,
				slices.Contains(strings.Split(string(record), "`"), sc.Name),
				"docs/track-record.md lacks %s",
				sc.Name,
			)
		}
	}
}

func TestEachKnownBugHasOneClassAndItsReleases(t *testing.T) {
	record, err := os.ReadFile("../../../docs/track-record.md")
	require.NoError(t, err)
	_, counted, _ := strings.Cut(string(record), "## New bugs")
	counted, _, _ = strings.Cut(counted, "## Met, and not counted")
	assert.Contains(t, string(record), fmt.Sprintf("**%d new bugs**", strings.Count(counted, "\n| `")))
	for _, sc := range fixture.Corpus(t, "") {
		assert.Equal(t, slices.Contains(sc.Tags, "found"), strings.Contains(counted, "`"+sc.Name+"`"), sc.Name)
		classes := slices.DeleteFunc(
			[]string{"found", "incident", "reported", "documented", "unverified"},
			func(class string) bool {
				return !slices.Contains(sc.Tags, class)
			},
		)
		for _, known := range sc.Known {
			assert.Len(t, classes, 1, sc.Name)
			assert.True(t, len(known.SeenOn) > 0 || known.Autoscaler == scenarios.KindReference, sc.Name)
		}
	}
}
