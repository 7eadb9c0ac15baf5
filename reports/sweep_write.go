package reports

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// sweepTable is what every format shows of a sweep.
type sweepTable struct {
	Title, Legend string
	Head          []string
	Rows          [][]string
	Plots         []plot
}

func sweepOf(r Report) *sweepTable {
	if len(r.Variants) == 0 {
		return nil
	}
	paths, traded, seeds := slices.Sorted(maps.Keys(r.Variants[0].Values)), tradedIn(r.Variants), 0
	t := &sweepTable{Title: "Sweep", Head: slices.Concat([]string{"#"}, paths, []string{"verdict"})}
	for _, m := range traded {
		t.Head = append(t.Head, m.label)
	}
	for i, v := range r.Variants {
		row := []string{strconv.Itoa(i + 1)}
		if v.Best {
			row[0] += " best"
		}
		for _, path := range paths {
			row = append(row, v.Values[path])
		}
		verdict, runs := v.verdict()
		row, seeds = append(row, verdict), max(seeds, runs)
		for _, m := range traded {
			row = append(row, Figure{seconds: m.seconds}.show(v.Figures[m.name]))
			if len(v.Figures) == 0 {
				row[len(row)-1] = "-"
			}
		}
		t.Rows = append(t.Rows, row)
	}
	if len(r.Runs) > 0 {
		t.Title = fmt.Sprintf(
			"Sweep on %s, over %s",
			strings.TrimSpace(r.Runs[0].Autoscaler.Kind+" "+r.Runs[0].Autoscaler.Version),
			prose.Plural(seeds, "seed"),
		)
	}
	t.Legend = "best: no other variant is clearly better in one figure and as good in the rest. Ranges that meet count as equal."
	if seeds < enoughSeeds {
		t.Legend += fmt.Sprintf(" With fewer than %d seeds, a small difference may be chance.", enoughSeeds)
	}
	for _, m := range traded[1:] {
		t.Plots = append(t.Plots, plotOf(r.Variants, traded[0], m))
	}
	return t
}

func (v Variant) verdict() (words string, runs int) {
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(v.Statuses)) {
		runs += v.Statuses[status]
		if len(v.Statuses) == 1 {
			return string(status), runs
		} else if status != sim.Passed {
			parts = append(parts, fmt.Sprint(v.Statuses[status], " ", status))
		}
	}
	return strings.Join(parts, ", "), runs
}

func (t *sweepTable) write(p layout) {
	p.heading(t.Title)
	p.table(append([][]string{t.Head}, t.Rows...))
	p.paragraph(t.Legend)
}

// plot sets one figure against the cost, in the units of an SVG of 300 by 220.
type plot struct {
	Across, Up axis
	Dots       []dot
}

type axis struct{ Label, Least, Most string }

// dot is a variant's mean, with its range over the seeds.
type dot struct {
	Label                          string
	Best                           bool
	X, Y, Left, Right, Top, Bottom float64
}

// scaleOf places a measure's values between two coordinates.
func scaleOf(variants []Variant, m measure, from, to float64, fromZero bool) (axis, func(float64) float64) {
	least, most := math.Inf(1), 0.0
	for _, v := range variants {
		if len(v.Figures) > 0 {
			least, most = min(least, v.Figures[m.name].Min), max(most, v.Figures[m.name].Max)
		}
	}
	if fromZero || least >= most {
		least = 0
	}
	number := Figure{seconds: m.seconds}.number
	return axis{m.label, number(least), number(most)}, func(value float64) float64 {
		return math.Round(from + (to-from)*(value-least)/max(most-least, math.SmallestNonzeroFloat64))
	}
}

func plotOf(variants []Variant, across, up measure) (p plot) {
	var x, y func(float64) float64
	p.Across, x = scaleOf(variants, across, 70, 270, false)
	p.Up, y = scaleOf(variants, up, 175, 40, true)
	for i, v := range variants {
		a, u := v.Figures[across.name], v.Figures[up.name]
		d := dot{strconv.Itoa(i + 1), v.Best, x(a.Mean), y(u.Mean), x(a.Min), x(a.Max), y(u.Max), y(u.Min)}
		near := slices.IndexFunc(
			p.Dots,
			func(other dot) bool { return other.Label != "" && math.Hypot(other.X-d.X, other.Y-d.Y) < 10 },
		)
		if len(v.Figures) == 0 {
			continue
		} else if near >= 0 {
			p.Dots[near].Label, d.Label = p.Dots[near].Label+","+d.Label, ""
		}
		p.Dots = append(p.Dots, d)
	}
	return p
}
