package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// outcomeOf answers what a person would ask after the verdict: how long pods waited, which workload
// fared worst, what it cost, and what the verdict leaves out.
func outcomeOf(r sim.Result) string {
	var parts []string
	if missed := r.Missed(); len(missed) > 0 && r.Status != sim.Hurt {
		parts = append(parts, "misses "+strings.Join(missed, " and "))
	}
	if f := r.Figures; f != nil {
		if f.PodWait.LongestSeconds > 0 {
			parts = append(parts, "longest wait "+prose.Seconds(f.PodWait.LongestSeconds))
		} else {
			parts = append(parts, "no pod waited")
		}
		if worst := byHarm(f); len(worst) > 0 && worst[0].harmed() {
			parts = append(parts, "worst hit "+worst[0].String())
		}
		parts = append(parts, costOf(f))
	}
	open := 0
	for _, state := range slices.Concat(r.Goals, r.Invariants) {
		if state.State == sim.Open && r.Status != sim.Error {
			open++
		}
	}
	for _, caveat := range []struct {
		count int
		word  string
	}{{open, "open"}, {len(r.Excused), "excused"}, {len(r.Forbidden), "forbidden"}} {
		if caveat.count > 0 {
			parts = append(parts, fmt.Sprint(caveat.count, " ", caveat.word))
		}
	}
	return strings.Join(parts, ", ")
}

// costOf falls back on node-hours where no group has a price.
func costOf(f *sim.Figures) string {
	if f.Cost > 0 {
		return fmt.Sprintf("cost %.2f", f.Cost)
	}
	return fmt.Sprintf("%.1f node-hours", f.NodeHours)
}

// workloadOutcome is how one workload fared.
type workloadOutcome struct {
	Name string
	sim.WorkloadFigures
}

func (w workloadOutcome) harmed() bool { return w.ShortSeconds > 0 || w.Killed > 0 || w.Evicted > 0 }

func (w workloadOutcome) String() string {
	var harms []string
	if w.ShortSeconds > 0 {
		harms = append(harms, "short for "+prose.Seconds(w.ShortSeconds))
	}
	if w.Killed > 0 {
		harms = append(harms, fmt.Sprint(w.Killed, " killed"))
	}
	if w.Evicted > 0 {
		harms = append(harms, fmt.Sprint(w.Evicted, " evicted"))
	}
	return w.Name + " (" + strings.Join(harms, ", ") + ")"
}

// byHarm returns the workloads, starting with the one that was short of pods for longest.
func byHarm(f *sim.Figures) (all []workloadOutcome) {
	for name, figures := range f.Workloads {
		all = append(all, workloadOutcome{name, figures})
	}
	slices.SortFunc(all, func(a, b workloadOutcome) int {
		return cmp.Or(
			cmp.Compare(b.ShortSeconds, a.ShortSeconds), b.Killed-a.Killed, b.Evicted-a.Evicted, cmp.Compare(a.Name, b.Name),
		)
	})
	return all
}

// totalsOf gives the figures of the whole cluster.
func totalsOf(f *sim.Figures) string {
	wait := f.PodWait
	cost := "no prices"
	if f.Cost > 0 {
		cost = costOf(f)
	}
	return fmt.Sprintf("%.2f node-hours, %s, %s; pod wait: median %s, p95 %s, longest %s",
		f.NodeHours, cost, prose.Plural(f.Evictions, "eviction"),
		prose.Seconds(wait.MedianSeconds), prose.Seconds(wait.P95Seconds), prose.Seconds(wait.LongestSeconds)) +
		breakdown("node-hours by type", "%s %.2f", f.InstanceTypes) + breakdown("claims deleted", "%s %d", f.Disruptions)
}

// breakdown is empty if there are no parts.
func breakdown[N int | float64](title, format string, amounts map[string]N) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		parts = append(parts, fmt.Sprintf(format, name, amounts[name]))
	}
	if len(parts) == 0 {
		return ""
	}
	return "; " + title + ": " + strings.Join(parts, ", ")
}

// standInNote warns that flags meant for a real autoscaler went untested. It is empty if none did.
func standInNote(r sim.Result) string {
	if r.Autoscaler.Kind != scenarios.KindReference || len(r.Autoscaler.IgnoredArgs) == 0 {
		return ""
	}
	return "simrun's own reference ran, not a real autoscaler, and it ignored " +
		prose.Plural(len(r.Autoscaler.IgnoredArgs), "flag") + ". To test cluster-autoscaler, add --binary or --image"
}
