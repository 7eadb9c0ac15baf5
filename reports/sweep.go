package reports

import (
	"slices"

	"github.com/simrun/simrun/sim"
)

// Variant is one combination of a sweep's values, and how its runs went.
type Variant struct {
	// Name is that of its runs.
	Name string `json:"name"`
	// Values holds each path's value, as YAML.
	Values map[string]string `json:"values"`
	// Statuses counts its runs. The figures are over those that reached their end, and absent if none did.
	Statuses map[sim.Status]int `json:"statuses"`
	Figures  map[string]Spread  `json:"figures,omitempty"`
	// Best is set if no other variant is clearly better in one figure, and as good in the rest.
	Best bool `json:"best"`
}

// sweepMeasures are what a sweep trades. Less is better in each.
var sweepMeasures = []measure{
	figure("cost", "cost", false, func(f *sim.Figures) float64 { return f.Cost }),
	figure("nodeHours", "node-hours", false, func(f *sim.Figures) float64 { return f.NodeHours }),
	figure("podWait.meanSeconds", "mean wait", true, func(f *sim.Figures) float64 { return f.PodWait.MeanSeconds }),
	figure("podWait.p95Seconds", "p95 wait", true, func(f *sim.Figures) float64 { return f.PodWait.P95Seconds }),
	figure("evictions", "evictions", false, func(f *sim.Figures) float64 { return float64(f.Evictions) }),
	{"harmSeconds", "harm", true, harmSeconds},
}

// WeighVariants works out the figures of a sweep from its runs.
func (r *Report) WeighVariants() {
	runs := map[string][]sim.Result{}
	for _, run := range r.Runs {
		runs[run.Name] = append(runs[run.Name], run)
	}
	for i := range r.Variants {
		r.Variants[i].sumUp(runs[r.Variants[i].Name])
	}
	traded := tradedIn(r.Variants)
	for i, v := range r.Variants {
		beaten := slices.ContainsFunc(r.Variants, func(other Variant) bool { return other.beats(v, traded) })
		r.Variants[i].Best = v.judged() && !beaten
	}
}

func (v *Variant) sumUp(runs []sim.Result) {
	v.Statuses, v.Figures = map[sim.Status]int{}, map[string]Spread{}
	for _, run := range runs {
		v.Statuses[run.Status]++
	}
	for _, m := range sweepMeasures {
		var values []float64
		for _, run := range runs {
			if run.Figures != nil {
				values = append(values, m.of(run))
			}
		}
		if len(values) > 0 {
			v.Figures[m.name] = spreadOf(values)
		}
	}
}

// judged reports whether its figures can be trusted to stand for it.
func (v Variant) judged() bool { return len(v.Figures) > 0 && v.Statuses[sim.Error] == 0 }

// tradedIn returns the measures with one of cost: node-hours only where nothing has a price.
func tradedIn(variants []Variant) []measure {
	if slices.ContainsFunc(variants, func(v Variant) bool { return v.Figures["cost"].Max > 0 }) {
		return slices.Delete(slices.Clone(sweepMeasures), 1, 2)
	}
	return sweepMeasures[1:]
}

// clearlyBelow asks that every seed of one be lower than every seed of the other, and by enough to matter.
func clearlyBelow(a, b Spread, m measure) bool {
	margin := b.Mean / 100
	if m.seconds {
		margin = max(margin, 5)
	}
	return a.Max < b.Min && b.Mean-a.Mean > margin
}

func (v Variant) beats(other Variant, traded []measure) bool {
	failures, others := v.Statuses[sim.Failed], other.Statuses[sim.Failed]
	if v.judged() && failures == 0 && others > 0 {
		return true
	}
	better := false
	for _, m := range traded {
		own, theirs := v.Figures[m.name], other.Figures[m.name]
		if clearlyBelow(theirs, own, m) {
			return false
		}
		better = better || clearlyBelow(own, theirs, m)
	}
	return better && v.judged() && failures <= others
}
