// Package explore generates clusters and timelines that nobody scripted, for simtest.Check.
package explore

import (
	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/scenarios"
	_ "github.com/simrun/simrun/sim" // It brings the clouds and the invariants.
)

// Drive says what makes the autoscaler's provider act.
type Drive int

const (
	// ByLoop leaves every decision to the autoscaler. It suits any autoscaler.
	ByLoop Drive = iota
	// ByCalls turns the loop off, and generates call steps: batches, repeats and retries.
	ByCalls
	// ByBoth generates scenarios of each sort, and some with calls beside the loop.
	ByBoth
)

// Options say what to generate. The zero value is any cluster on any cloud, for the reference.
type Options struct {
	// Cloud is empty for any cloud that the kind of autoscaler supports.
	Cloud string
	// Kind is the kind of autoscaler whose settings are generated. The default is the reference,
	// which takes cluster-autoscaler's flags.
	Kind string
	// Around, if set, fixes the cloud, the cluster and the autoscaler, so that only the timeline and
	// the seed vary. Half of the scenarios keep its timeline as well. Its assertions, catches and
	// known bugs speak of its own timeline, and are left out.
	Around *scenarios.Scenario
	// Drive is ByCalls if Around turns the loop off.
	Drive Drive
	// Ops are operations that the autoscaler is known to make. Faults and races are aimed at these,
	// as well as at classes such as cloud.write. Those of other clouds are passed over.
	Ops []string
}

// Scenarios generates valid scenarios: a troubled period with a random subset of the verbs, then a
// calm one. Every step is optional, since some will change nothing. It panics if the cloud is unknown.
func Scenarios(opts Options) *rapid.Generator[*scenarios.Scenario] {
	return generate.Scenarios(generate.Options{
		Cloud: opts.Cloud, Kind: opts.Kind, Around: opts.Around, Drive: generate.Drive(opts.Drive), Ops: opts.Ops,
	})
}
