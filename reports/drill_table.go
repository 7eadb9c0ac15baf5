package reports

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// drillTable is what every format shows of drills.
type drillTable struct {
	Title, Note string
	Rows        []drillRow
	// Remedies holds each proved one once. Failures tells of those that were not, and of harm that has none.
	Remedies []provedRemedy
	Failures []string
	Together string
}

type drillRow struct {
	Drill
	// Run is its place among the report's runs.
	Run      int
	Findings []finding
}

// finding is one line of a row, and perhaps its cause.
type finding struct{ What, Why string }

type provedRemedy struct {
	Remedy
	// Effect says whom it spares, where, and at what cost.
	Effect string
}

func tableOf(r Report) *drillTable {
	if len(r.Drills) == 0 || len(r.Drills) != len(r.Runs) {
		return nil
	}
	first := r.Runs[0]
	t := &drillTable{
		Title: fmt.Sprintf("Drills of %s, on %s", strings.TrimSuffix(first.Name, "/"+r.Drills[0].ID()), autoscalerOf(first)),
	}
	if first.Autoscaler.Kind == scenarios.KindReference {
		t.Note = "simrun's own reference ran, not a real autoscaler. To drill yours, add --binary or --image"
	}
	var quiet []sim.Harm
	for i, d := range r.Drills {
		t.Rows = append(t.Rows, drillRow{d, i, findingsOf(r.Runs[i], quiet)})
		if d.Name == QuietDrill {
			quiet = d.Harm
		}
	}
	t.addRemedies(r.Drills)
	t.Together = together(r.Remedied)
	return t
}

// findingsOf tells of the longest few harms, and the first violation. Of a run with neither it says how it fared.
func findingsOf(r sim.Result, quiet []sim.Harm) (all []finding) {
	const shown = 3
	provoked := sim.Result{Harm: Provoked(r.Harm, quiet)}
	longest, who := longestHarms(provoked), Sufferers(provoked)
	slices.SortStableFunc(who, func(a, b Sufferer) int { return int(longest[b].Seconds - longest[a].Seconds) })
	for _, sufferer := range who[:min(shown, len(who))] {
		all = append(all, finding{longest[sufferer].Message, shortCause(longest[sufferer].Why)})
	}
	if len(who) > shown {
		all = append(all, finding{What: "and " + prose.Plural(len(who)-shown, "more harm")})
	}
	if len(r.Violations) > 0 {
		all = append(all, blameOf(r.Violations[0]))
	}
	switch {
	case len(all) > 0:
		return all
	case len(r.Harm) > 0:
		return []finding{{What: "only as in " + QuietDrill}}
	case r.Status != sim.Passed:
		return []finding{{What: strings.Join(strings.Fields(r.Reason), " ")}}
	}
	return []finding{{What: nearMiss(r)}}
}

func blameOf(v sim.Violation) finding {
	f := finding{What: describe(v)}
	if len(v.Resembles) > 0 {
		like := v.Resembles[0]
		f.Why = strings.TrimSpace("perhaps the autoscaler's known bug builtin:" + like.Scenario + " " + like.Source)
	}
	return f
}

// ownStep matches where a cause quotes a step. In a drill's row that says nothing new.
var ownStep = regexp.MustCompile(" \\(`[^`]*`\\)|, through `[^`]*`")

func shortCause(why string) string {
	why = ownStep.ReplaceAllString(why, "")
	if own, _, quotes := strings.Cut(
		why,
		"; the autoscaler said: ",
	); quotes &&
		!strings.HasSuffix(own, "could grow for it") {
		return own
	}
	return why
}

// nearMiss names the workload that came off worst, since a pass allows that: one that lost every ready pod, or
// else the one that was short of pods for longest.
func nearMiss(r sim.Result) string {
	text := "no workload was short of pods"
	if r.Figures != nil {
		all := byHarm(r.Figures)
		down := slices.IndexFunc(all, func(w workloadOutcome) bool { return w.LeastReady == 0 && w.Killed+w.Evicted > 0 })
		if worst := max(down, 0); len(all) > 0 && all[worst].ShortSeconds > 0 {
			text = fmt.Sprintf("%s was short of pods for %s, with %d ready at worst",
				all[worst].Name, prose.Seconds(all[worst].ShortSeconds), all[worst].LeastReady)
		}
	}
	for _, state := range slices.Concat(r.Goals, r.Invariants) {
		if state.State == sim.Open {
			text += "; " + state.Name + " is still open"
		}
	}
	return text
}

func namesOf(sufferers []Sufferer) (names []string) {
	for _, who := range sufferers {
		names = append(names, who.name())
	}
	return slices.Compact(names)
}

// fewOf lists the first few.
func fewOf(words []string) string {
	const shown = 5
	if len(words) > shown {
		words = append(words[:shown:shown], fmt.Sprint(len(words)-shown, " more"))
	}
	return prose.List(words)
}

// gathered holds, for each text in the order of its first use, the drills that it applies to.
type gathered struct {
	texts  []string
	drills map[string][]string
}

func (g *gathered) add(text string, d Drill) {
	if g.drills == nil {
		g.drills = map[string][]string{}
	}
	if g.drills[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.drills[text] = append(g.drills[text], d.ID())
}

func (t *drillTable) addRemedies(drills []Drill) {
	var flawed, unspared gathered
	var spared []*gathered
	for _, d := range drills {
		for _, r := range d.Remedies {
			i := slices.IndexFunc(t.Remedies, func(known provedRemedy) bool { return known.Description == r.Description })
			switch {
			case !r.Proved && (len(d.Unspared) > 0 || r.Flaw != NoHelp):
				flawed.add(r.Description+" But "+r.Flaw, d)
			case r.Proved && i < 0:
				i, t.Remedies, spared = len(t.Remedies), append(t.Remedies, provedRemedy{Remedy: r}), append(spared, &gathered{})
				fallthrough
			case r.Proved:
				spared[i].add(fewOf(namesOf(r.Spares)), d)
			}
		}
		if len(d.Unspared) > 0 {
			unspared.add(fewOf(namesOf(d.Unspared)), d)
		}
	}
	for i, whom := range spared {
		var parts []string
		for _, names := range whom.texts {
			parts = append(parts, names+" in "+fewOf(whom.drills[names]))
		}
		t.Remedies[i].Effect = "It spares " + strings.Join(parts, "; ") + t.Remedies[i].Adds.words() + "."
	}
	for _, names := range unspared.texts {
		t.Failures = append(t.Failures, "No remedy was found for "+names+" in "+fewOf(unspared.drills[names])+".")
	}
	for _, text := range flawed.texts {
		t.Failures = append(t.Failures, "Tried for "+fewOf(flawed.drills[text])+": "+text+".")
	}
}

// NoHelp is the flaw of a remedy that spared nobody.
const NoHelp = "it did not help"

func (a *AddedCost) words() string {
	const negligible = 0.005
	switch {
	case a == nil:
		return ""
	case a.HourlyBefore > 0 && math.Abs(a.Hourly) >= negligible*a.HourlyBefore:
		return fmt.Sprintf(", and changes the cost by %+.3f an hour (%+.0f%%)", a.Hourly, 100*a.Hourly/a.HourlyBefore)
	case a.HourlyBefore == 0 && math.Abs(a.Nodes) >= 10*negligible:
		return fmt.Sprintf(", and changes the cluster by %+.1f nodes", a.Nodes)
	}
	return ", and adds no cost while nothing goes wrong"
}

func together(r *Remedied) string {
	switch {
	case r == nil:
		return ""
	case !r.Proved:
		return "Together these remedies are not proved: " + r.Flaw + "."
	case len(r.StillFail) > 0:
		return "With all of them, every drill passes but " + fewOf(r.StillFail) + "."
	}
	return "With all of them, every drill passes."
}
