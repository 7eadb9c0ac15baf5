package reports

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// NewHarm counts the seeds on which a workload or a group misses a goal, and has an example of a new one.
type NewHarm struct {
	Harm   sim.Harm `json:"harm"`
	Before int      `json:"before"`
	After  int      `json:"after"`
	// WasSeconds is set if the harm is not new, but much longer or of many more pods on every seed. It is the example's length before.
	WasSeconds float64 `json:"wasSeconds,omitempty"`
	Reproduce  string  `json:"reproduce"`
}

// Sufferer is who misses which goal. Harm to one does not hide new harm to another.
type Sufferer struct {
	Goal     string `json:"goal"`
	Workload string `json:"workload,omitempty"`
	Group    string `json:"group,omitempty"`
}

func suffererOf(h sim.Harm) Sufferer { return Sufferer{h.Goal, h.Workload, h.Group} }

func (s Sufferer) name() string { return cmp.Or(s.Workload, s.Group) }

func (s Sufferer) compare(other Sufferer) int {
	return cmp.Or(cmp.Compare(s.name(), other.name()), cmp.Compare(s.Goal, other.Goal))
}

// Sufferers lists those of some runs, by name.
func Sufferers(runs ...sim.Result) []Sufferer {
	return slices.SortedFunc(maps.Keys(longestHarms(runs...)), Sufferer.compare)
}

func longestHarms(runs ...sim.Result) map[Sufferer]sim.Harm {
	longest := map[Sufferer]sim.Harm{}
	for _, r := range runs {
		for _, h := range r.Harm {
			if known, found := longest[suffererOf(h)]; !found || h.Seconds > known.Seconds {
				h.Pods = max(h.Pods, known.Pods)
				longest[suffererOf(h)] = h
			} else if h.Pods > known.Pods {
				known.Pods = h.Pods
				longest[suffererOf(h)] = known
			}
		}
	}
	return longest
}

// muchLonger asks for more than the boot or the scan by which two runs may differ by chance.
func muchLonger(before, after float64) bool { return after > 1.5*before+180 }

func muchWorse(before, after sim.Harm) bool {
	return muchLonger(before.Seconds, after.Seconds) || before.Pods > 0 && after.Pods > 2*before.Pods+1
}

// asBefore undoes the namespace that a workload's name gains once another has that name too.
func asBefore(who Sufferer, had, has map[Sufferer]sim.Harm) Sufferer {
	short := who
	short.Workload = path.Base(who.Workload)
	_, was := had[short]
	if _, still := has[short]; was && !still {
		return short
	}
	return who
}

// Worse tells of the first thing that goes wrong in some runs, and did not in earlier ones. It is empty if nothing does.
func Worse(before, after []sim.Result) string {
	join := func(runs []sim.Result) (all sim.Result) {
		for _, r := range runs {
			all.Harm, all.Violations = append(all.Harm, r.Harm...), append(all.Violations, r.Violations...)
		}
		return all
	}
	both := []pair{{join(before), join(after)}}
	if harms := newHarm(both); len(harms) > 0 {
		return harms[0].Harm.Message
	}
	if violations := newViolations(both); len(violations) > 0 {
		return violations[0].Invariant + ": " + violations[0].Message
	}
	return ""
}

// newHarm goes by counts of seeds, as newViolations does.
func newHarm(pairs []pair) []NewHarm {
	found, longer := map[Sufferer]NewHarm{}, map[Sufferer][]NewHarm{}
	for _, p := range pairs {
		had := longestHarms(p.before)
		for who := range had {
			n := found[who]
			n.Before++
			found[who] = n
		}
		has, counted := longestHarms(p.after), map[Sufferer]bool{}
		for _, who := range slices.SortedFunc(maps.Keys(has), Sufferer.compare) {
			h := has[who]
			if old := asBefore(who, had, has); !counted[old] {
				who, counted[old] = old, true
			}
			n := found[who]
			n.After++
			if old, was := had[who]; !was && n.Harm.Goal == "" {
				n.Harm, n.Reproduce = h, p.after.Reproduce
			} else if was && muchWorse(old, h) {
				longer[who] = append(longer[who], NewHarm{Harm: h, WasSeconds: max(old.Seconds, 1), Reproduce: p.after.Reproduce})
			}
			found[who] = n
		}
	}
	worse := []NewHarm{}
	for _, who := range slices.SortedFunc(maps.Keys(found), Sufferer.compare) {
		if n := found[who]; n.After > n.Before {
			worse = append(worse, n)
		} else if len(longer[who]) == n.Before {
			example := longer[who][0]
			example.Before, example.After = n.Before, n.After
			worse = append(worse, example)
		}
	}
	return worse
}

func (n NewHarm) sentence(s ScenarioChange) string {
	how := fmt.Sprintf("misses %s on %d of %s, up from %d", n.Harm.Goal, n.After, prose.Plural(s.Seeds, "seed"), n.Before)
	if n.WasSeconds > 0 {
		how = fmt.Sprintf("misses %s much worse than before, when it lasted %s", n.Harm.Goal, prose.Seconds(n.WasSeconds))
	} else if s.Seeds == 1 {
		how = "now misses " + n.Harm.Goal
	}
	return fmt.Sprintf("%s %s: %s. Why: %s", s.Name, how, n.Harm.Message, n.Harm.Why)
}

// harmSeconds adds up the harm of a run.
func harmSeconds(r sim.Result) (total float64) {
	for _, h := range r.Harm {
		total += h.Seconds
	}
	return total
}
