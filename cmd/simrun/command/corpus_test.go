package command

import (
	"maps"
	"slices"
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
		if invariant.Name == "one-leader" {
			continue // Replicas are binaries, and providers/binary has their witnesses.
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
