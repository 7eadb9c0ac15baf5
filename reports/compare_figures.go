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
	// some are. Ranges that keep apart over too few seeds are undecided.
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
	of          func(sim.Result) float64
}

func figure(name, label string, seconds bool, of func(*sim.Figures) float64) measure {
	return measure{name, label, seconds, func(r sim.Result) float64 { return of(r.Figures) }}
}

func measures(pairs []pair, workloads []string) []measure {
	groups := map[string]float64{}
	for _, p := range pairs {
		maps.Copy(groups, p.before.Figures.GroupNodeHours)
		maps.Copy(groups, p.after.Figures.GroupNodeHours)
	}
	all := []measure{figure("nodeHours", "node-hours", false, func(f *sim.Figures) float64 { return f.NodeHours })}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if len(groups) > 1 {
			of := func(f *sim.Figures) float64 { return f.GroupNodeHours[name] }
			all = append(all, figure("groupNodeHours."+name, "  of "+name, false, of))
		}
	}
	wait := func(name string, of func(sim.PodWait) float64) measure {
		inRun := func(f *sim.Figures) float64 { return of(f.PodWait) }
		return figure("podWait."+name+"Seconds", "pod wait, "+name, true, inRun)
	}
	all = append(all,
		figure("cost", "cost", false, func(f *sim.Figures) float64 { return f.Cost }),
		figure("evictions", "evictions", false, func(f *sim.Figures) float64 { return float64(f.Evictions) }),
		wait("median", func(w sim.PodWait) float64 { return w.MedianSeconds }),
		wait("p95", func(w sim.PodWait) float64 { return w.P95Seconds }),
		wait("longest", func(w sim.PodWait) float64 { return w.LongestSeconds }),
		measure{"harmSeconds", "harm", true, harmSeconds},
	)
	for _, name := range workloads {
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
		return figure("workloads."+name+"."+key, "workload "+name+", "+label, seconds, inRun)
	}
	return []measure{
		own("leastReady", "fewest ready", false, func(w sim.WorkloadFigures) float64 { return float64(w.LeastReady) }),
		own("shortSeconds", "short for", true, func(w sim.WorkloadFigures) float64 { return w.ShortSeconds }),
		own("evicted", "evicted", false, func(w sim.WorkloadFigures) float64 { return float64(w.Evicted) }),
		own("killed", "killed", false, func(w sim.WorkloadFigures) float64 { return float64(w.Killed) }),
	}
}

// measured leaves out the runs that have a verdict but no figures, as when an autoscaler took its worker down.
func measured(pairs []pair) []pair {
	return slices.DeleteFunc(
		slices.Clone(pairs),
		func(p pair) bool { return p.before.Figures == nil || p.after.Figures == nil },
	)
}

func figures(pairs []pair) []Figure {
	all := []Figure{}
	pairs = measured(pairs)
	if len(pairs) == 0 {
		return all
	}
	for _, m := range measures(pairs, harmedWorkloads(pairs)) {
		if f := m.over(pairs); m.name != "harmSeconds" || f.Before.Max+f.After.Max > 0 {
			all = append(all, f)
		}
	}
	return all
}

func (m measure) over(pairs []pair) Figure {
	var before, after []float64
	for _, p := range pairs {
		before, after = append(before, m.of(p.before)), append(after, m.of(p.after))
	}
	f := Figure{Name: m.name, Before: spreadOf(before), After: spreadOf(after), label: m.label, seconds: m.seconds}
	switch {
	case slices.Equal(before, after):
		f.Change = same
	case f.After.Min <= f.Before.Max && f.After.Max >= f.Before.Min:
		f.Change = noise
	case len(pairs) < enoughSeeds:
		f.Change = undecided
	case f.After.Min > f.Before.Max:
		f.Change = higher
	default:
		f.Change = lower
	}
	return f
}

func spreadOf(values []float64) Spread {
	s := Spread{Min: slices.Min(values), Max: slices.Max(values)}
	for _, v := range values {
		s.Mean += v
	}
	s.Mean = min(max(s.Mean/float64(len(values)), s.Min), s.Max)
	return s
}
