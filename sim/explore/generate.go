// Package explore generates clusters and timelines that nobody scripted, for simtest.Check.
package explore

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/scenariofile"
	"github.com/simrun/simrun/scenarios"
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

// calm follows the last fault. It outlasts every default deadline.
const calm = 2 * time.Hour

// Scenarios generates valid scenarios: a troubled period with a random subset of the verbs, then a
// calm one. Every step is optional, since some will change nothing. It panics if the cloud is unknown.
func Scenarios(opts Options) *rapid.Generator[*scenarios.Scenario] {
	opts.Kind = cmp.Or(opts.Kind, scenarios.KindReference)
	if base := opts.Around; base != nil {
		opts.Cloud = base.Cloud
		// Karpenter takes a file that was written for another autoscaler, but not every verb.
		if opts.Kind != scenarios.KindKarpenter {
			opts.Kind = base.Autoscaler.Kind
		}
		if !base.Autoscaler.Loop {
			opts.Drive = ByCalls
		}
	} else if opts.Kind == scenarios.KindEscalator || opts.Kind == scenarios.KindKarpenter {
		opts.Cloud = cmp.Or(opts.Cloud, scenarios.AWS)
	}
	clouds := slices.DeleteFunc(
		slices.Clone(registry.Catalog().Clouds),
		func(c catalog.Cloud) bool { return opts.Cloud != "" && c.Name != opts.Cloud },
	)
	if len(clouds) == 0 {
		panic(fmt.Sprintf("explore: there is no cloud called %q", opts.Cloud))
	}
	return rapid.Custom(func(t *rapid.T) *scenarios.Scenario {
		d := &draft{T: t, Options: opts}
		d.cloud = pick(d, "cloud", clouds...)
		if opts.Around != nil {
			d.adopt(opts.Around)
		} else {
			d.sc = &scenarios.Scenario{Version: catalog.LatestVersion, Name: "explored", Cloud: d.cloud.Name}
			d.drawCluster()
			d.drawAutoscaler()
		}
		d.sc.Seed = int64(d.between("seed", 1, 1000))
		d.sc.Autoscaler.Loop = opts.Drive == ByLoop ||
			opts.Drive == ByBoth && (opts.Around != nil || !d.oneIn("calls only", 3))
		d.drawTimeline()
		return d.sc
	})
}

// draft is a scenario being drawn.
type draft struct {
	*rapid.T
	Options
	cloud catalog.Cloud
	sc    *scenarios.Scenario
	// focus is the group that most steps are about, so that they meet.
	focus scenarios.Group
}

func (d *draft) adopt(base *scenarios.Scenario) {
	d.sc = scenariofile.Clone(base)
	sc := d.sc
	sc.Description, sc.Source, sc.Tags, sc.File, sc.Line = "", "", nil, "", 0
	sc.Assert, sc.Catches, sc.Known = nil, nil, nil
	if !d.oneIn("keep the timeline", 2) {
		// Workloads and settings may name the groups that the timeline creates.
		sc.Timeline = slices.DeleteFunc(sc.Timeline, func(s scenarios.Step) bool { return s.CreateGroup == nil })
	}
	for i := range sc.Timeline {
		step := &sc.Timeline[i]
		step.Optional = true
		if step.Call != nil {
			step.Call.Expect = ""
		}
		if step.Repeat != nil && step.Repeat.Until == nil {
			step.Repeat.Until = new(base.Duration)
		}
	}
}

// pick draws one of the choices. rapid favours the first ones, and shrinks towards them.
func pick[T any](d *draft, label string, choices ...T) T {
	return choices[d.between(label, 0, len(choices)-1)]
}

func (d *draft) between(label string, least, most int) int {
	return rapid.IntRange(least, most).Draw(d.T, label)
}

// oneIn is true about once in n draws, and shrinks to false.
func (d *draft) oneIn(label string, n int) bool {
	bits := 0
	for range 4 {
		bits *= 2
		if rapid.Bool().Draw(d.T, label) {
			bits++
		}
	}
	return bits >= 16-16/n
}
