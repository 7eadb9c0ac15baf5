package reports

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/prose"
)

// Limit is how far the mean of a figure may rise, or with a minus sign fall.
type Limit struct {
	figure, written string
	amount          float64
	percent, falls  bool
}

// ParseLimit reads FIGURE=+10%, FIGURE=+3, FIGURE=+30s or FIGURE=-1.
func ParseLimit(text string) (Limit, error) {
	name, written, _ := strings.Cut(text, "=")
	l := Limit{figure: name, written: written, falls: strings.HasPrefix(written, "-")}
	number, percent := strings.CutSuffix(written, "%")
	amount, err := strconv.ParseFloat(number, 64)
	if length, notTime := time.ParseDuration(written); err != nil && notTime == nil && strings.HasSuffix(name, "Seconds") {
		amount, err = length.Seconds(), nil
	}
	if err != nil || math.IsNaN(amount) || !l.falls && !strings.HasPrefix(written, "+") {
		return l, fmt.Errorf("%s is not a figure and a signed change, such as cost=+10%%, evictions=+3 or harmSeconds=+30s",
			prose.Quote(text))
	}
	l.amount, l.percent = amount, percent
	return l, nil
}

// PastLimit is a figure that has moved further than it may.
type PastLimit struct {
	Figure Figure `json:"figure"`
	Limit  string `json:"limit"`
}

func (p PastLimit) sentence() string {
	f := p.Figure
	return fmt.Sprintf("%s went from %s to %s, and may change by %s", f.Name, f.show(f.Before), f.show(f.After), p.Limit)
}

func (l Limit) passedBy(f Figure) bool {
	allowed, moved := l.amount, f.After.Mean-f.Before.Mean
	if l.percent {
		allowed *= f.Before.Mean / 100
	}
	const rounding = 1e-9
	if l.falls {
		return moved < allowed-rounding
	}
	return moved > allowed+rounding
}

// Hold notes the figures that pass a limit. It refuses a limit that no scenario has the figure for.
func (c *Comparison) Hold(limits ...Limit) error {
	for _, l := range limits {
		known := map[string]bool{}
		for i := range c.Scenarios {
			s := &c.Scenarios[i]
			pairs := measured(s.judged)
			if len(pairs) == 0 {
				continue
			}
			for _, m := range measures(pairs, slices.Sorted(maps.Keys(pairs[0].after.Figures.Workloads))) {
				known[m.name] = true
				if m.name == l.figure && l.passedBy(m.over(pairs)) {
					s.PastLimits = append(s.PastLimits, PastLimit{m.over(pairs), l.written})
				}
			}
		}
		if !known[l.figure] {
			return fmt.Errorf(
				"there is no figure %s; %s",
				prose.Quote(l.figure),
				prose.Suggest(l.figure, slices.Sorted(maps.Keys(known))),
			)
		}
	}
	return nil
}
