package reports

import (
	"maps"
	"slices"

	"github.com/simrun/simrun/sim"
)

// enoughSeeds is how many it takes before chance alone keeps two ranges apart under once in a
// hundred times: 2 of the 252 ways to deal ten values out to two sides.
const enoughSeeds = 5

// The conclusions about a figure.
const (
	same      = "same"
	higher    = "higher"
	lower     = "lower"
	noise     = "noise"
	undecided = "undecided"
)

// Figure is one measure on both sides.
type Figure struct {
	// Name is its path in a run's figures.
	Name   string `json:"name"`
	Before Spread `json:"before"`
	After  Spread `json:"after"`
	// Change is higher or lower if no seed's value is within the other side's range, and noise if
	// some are. It is undecided with too few seeds.
	Change string `json:"change"`

	label   string
	seconds bool
}

// Spread is a figure over the seeds.
type Spread struct {
	Mean float64 `json:"mean"`
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
}

type measure struct {
	name, label string
	seconds     bool
	of          func(*sim.Figures) float64
}

func measures(pairs []pair) []measure {
	groups := map[string]float64{}
	for _, p := range pairs {
		maps.Copy(groups, p.before.Figures.GroupNodeHours)
		maps.Copy(groups, p.after.Figures.GroupNodeHours)
	}
	all := []measure{{"nodeHours", "node-hours", false, func(f *sim.Figures) float64 { return f.NodeHours }}}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if len(groups) > 1 {
			of := func(f *sim.Figures) float64 { return f.GroupNodeHours[name] }
			all = append(all, measure{"groupNodeHours." + name, "  of " + name, false, of})
		}
	}
	wait := func(name string, of func(sim.PodWait) float64) measure {
		inRun := func(f *sim.Figures) float64 { return of(f.PodWait) }
		return measure{"podWait." + name + "Seconds", "pod wait, " + name, true, inRun}
	}
	all = append(all,
		measure{"cost", "cost", false, func(f *sim.Figures) float64 { return f.Cost }},
		measure{"evictions", "evictions", false, func(f *sim.Figures) float64 { return float64(f.Evictions) }},
		wait("median", func(w sim.PodWait) float64 { return w.MedianSeconds }),
		wait("p95", func(w sim.PodWait) float64 { return w.P95Seconds }),
		wait("longest", func(w sim.PodWait) float64 { return w.LongestSeconds }),
	)
	for _, name := range harmedWorkloads(pairs) {
		all = append(all, workloadMeasures(name)...)
	}
	return all
}

// harmedWorkloads names those that came to harm in some run. It leaves out any that a run has no
// figures for, as in a result of an earlier release.
func harmedWorkloads(pairs []pair) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(pairs[0].before.Figures.Workloads)) {
		everywhere, harmed := true, false
		for _, p := range pairs {
			for _, f := range []*sim.Figures{p.before.Figures, p.after.Figures} {
				figures, present := f.Workloads[name]
				everywhere, harmed = everywhere && present, harmed || workloadOutcome{name, figures}.harmed()
			}
		}
		if everywhere && harmed {
			names = append(names, name)
		}
	}
	return names
}

func workloadMeasures(name string) []measure {
	own := func(key, label string, seconds bool, of func(sim.WorkloadFigures) float64) measure {
		inRun := func(f *sim.Figures) float64 { return of(f.Workloads[name]) }
		return measure{"workloads." + name + "." + key, "workload " + name + ", " + label, seconds, inRun}
	}
	return []measure{
		own("leastReady", "fewest ready", false, func(w sim.WorkloadFigures) float64 { return float64(w.LeastReady) }),
		own("shortSeconds", "short for", true, func(w sim.WorkloadFigures) float64 { return w.ShortSeconds }),
		own("evicted", "evicted", false, func(w sim.WorkloadFigures) float64 { return float64(w.Evicted) }),
		own("killed", "killed", false, func(w sim.WorkloadFigures) float64 { return float64(w.Killed) }),
	}
}

func figures(pairs []pair) []Figure {
	// A run whose autoscaler took its worker down has a verdict, but no figures.
	pairs = slices.DeleteFunc(
		slices.Clone(pairs),
		func(p pair) bool { return p.before.Figures == nil || p.after.Figures == nil },
	)
	all := []Figure{}
	if len(pairs) == 0 {
		return all
	}
	for _, m := range measures(pairs) {
		var before, after []float64
		for _, p := range pairs {
			before, after = append(before, m.of(p.before.Figures)), append(after, m.of(p.after.Figures))
		}
		f := Figure{
			Name:    m.name,
			Before:  spreadOf(before),
			After:   spreadOf(after),
			Change:  noise,
			label:   m.label,
			seconds: m.seconds,
		}
		switch {
		case slices.Equal(before, after):
			f.Change = same
		case len(pairs) < enoughSeeds:
			f.Change = undecided
		case f.After.Min > f.Before.Max:
			f.Change = higher
		case f.After.Max < f.Before.Min:
			f.Change = lower
		}
		all = append(all, f)
	}
	return all
}

func spreadOf(values []float64) Spread {
	s := Spread{Min: slices.Min(values), Max: slices.Max(values)}
	for _, v := range values {
		s.Mean += v
	}
	s.Mean = min(max(s.Mean/float64(len(values)), s.Min), s.Max)
	return s
}
