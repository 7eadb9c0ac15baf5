// Package generate draws scenarios that nobody scripted, and variants of them.
package generate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// Drive and its values are those of explore.Drive.
type Drive int

// The ways to make a provider act.
const (
	ByLoop Drive = iota
	ByCalls
	ByBoth
)

// Options are those of explore.Options.
type Options struct {
	Cloud, Kind string
	Around      *scenarios.Scenario
	Drive       Drive
	Ops         []string
	// Owned keeps to what can happen to the cluster of Around, and to its own timeline, goals and assertions.
	Owned bool
}

// calm follows the last fault. It outlasts every default deadline.
const calm = 2 * time.Hour

// settled fills in what the options leave open.
func (opts Options) settled() Options {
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
	return opts
}

// Scenarios is explore.Scenarios.
func Scenarios(opts Options) *rapid.Generator[*scenarios.Scenario] {
	opts = opts.settled()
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
			d.sc = &scenarios.Scenario{Name: "explored", Cloud: d.cloud.Name}
			d.drawCluster()
			d.drawAutoscaler()
		}
		// Faults that nobody chose hurt any cluster, so only its owner wants to hear of that.
		if !opts.Owned {
			d.sc.Goals = scenarios.Goals{Off: true}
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
	d.sc = Unscripted(base)
	if d.Owned {
		for _, a := range base.Assert {
			// The run is made longer, and they speak of the length that it had.
			a.Until = cmp.Or(a.Until, new(base.Duration))
			d.sc.Assert = append(d.sc.Assert, a)
		}
	} else if !d.oneIn("keep the timeline", 2) {
		// Workloads and settings may name the groups that the timeline creates.
		d.sc.Timeline = slices.DeleteFunc(d.sc.Timeline, func(s scenarios.Step) bool { return s.CreateGroup == nil })
	}
}

// Unscripted returns a copy of a scenario that expects nothing, so that its steps can be changed.
func Unscripted(base *scenarios.Scenario) *scenarios.Scenario {
	sc := scenariofile.Clone(base)
	sc.Description, sc.Source, sc.Tags, sc.File, sc.Line = "", "", nil, "", 0
	sc.Assert, sc.Catches, sc.Known = nil, nil, nil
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
	return sc
}

// Suits reports whether a scenario is of the sort that the options generate.
func (opts Options) Suits(sc *scenarios.Scenario) bool {
	if base := opts.Around; base != nil {
		return sc.Cloud == base.Cloud && reflect.DeepEqual(sc.Groups, base.Groups) &&
			reflect.DeepEqual(sc.Workloads, base.Workloads) && sc.Goals.Off == (base.Goals.Off || !opts.Owned)
	}
	return sc.Cloud == opts.Cloud && sc.Autoscaler.Kind == opts.settled().Kind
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
