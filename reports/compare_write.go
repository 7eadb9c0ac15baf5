package reports

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/output/document"
	"github.com/simrun/simrun/internal/prose"
)

// JSON writes the comparison as one document.
func (c *Comparison) JSON(w io.Writer) error { return document.Write(w, c) }

// Text writes it for a terminal. No line starts with a user's words.
func (c *Comparison) Text(w io.Writer) error { return c.write(w, &textLayout{}) }

// Markdown writes it for a pull request or a job summary.
func (c *Comparison) Markdown(w io.Writer) error { return c.write(w, &markdownLayout{}) }

func (c *Comparison) write(w io.Writer, p layout) error {
	var verdicts, harms, violations, forbidden, limits, replays []string
	changed, few := 0, false
	for _, s := range c.Scenarios {
		for _, v := range s.Verdicts {
			changed += len(v.Seeds)
			verdicts = append(verdicts, fmt.Sprintf("%s, %s: %s, now %s", s.Name, seedList(v.Seeds), v.Before, v.After))
		}
		for _, n := range s.NewHarm {
			harms = append(harms, n.sentence(s))
			replays = append(replays, n.Reproduce)
		}
		for _, line := range describeForbidden(s.NewlyForbidden) {
			forbidden = append(forbidden, s.Name+": "+line)
		}
		for _, past := range s.PastLimits {
			limits = append(limits, s.Name+": "+past.sentence())
		}
		for _, v := range s.NewViolations {
			violations = append(
				violations,
				fmt.Sprintf(
					"%s violates %s on %d of %s, up from %d: %s",
					s.Name,
					v.Invariant,
					v.After,
					prose.Plural(s.Seeds, "seed"),
					v.Before,
					v.Message,
				),
			)
			replays = append(replays, v.Reproduce)
		}
	}
	for _, section := range []struct {
		heading string
		items   []string
		write   func([]string)
	}{
		{"New harm", harms, p.list}, {"New violations", violations, p.list}, {"Past their limits", limits, p.list},
		{"Newly forbidden", forbidden, p.list},
		{"Replay them", distinct(replays), p.commands},
		{"Verdicts that changed", verdicts, p.list}, {"Not compared", c.Unmatched, p.list},
	} {
		if len(section.items) > 0 {
			p.heading(section.heading)
			section.write(section.items)
		}
	}
	for _, s := range c.Scenarios {
		if len(s.Figures) == 0 {
			continue
		}
		p.heading(fmt.Sprintf("Figures of %s, over %s", s.Name, prose.Plural(s.Seeds, "seed")))
		p.list(
			[]string{
				fmt.Sprintf("before (%s): %s", c.Before.Name, s.Before),
				fmt.Sprintf("after (%s): %s", c.After.Name, s.After),
			},
		)
		rows := [][]string{{"", "before", "after", "change"}}
		for _, f := range s.Figures {
			rows = append(rows, []string{f.label, f.show(f.Before), f.show(f.After), f.conclusion()})
		}
		p.table(rows)
		few = few || slices.ContainsFunc(s.Figures, func(f Figure) bool { return f.Change == undecided })
	}
	totals := c.Totals()
	summary := fmt.Sprintf(
		"%s: %s changed, %s.",
		prose.Plural(len(c.Scenarios), map[bool]string{false: "scenario", true: "drill"}[c.After.drills]),
		prose.Plural(changed, "verdict"),
		prose.Plural(totals.NewViolations, "new violation"),
	)
	if totals.NewHarm > 0 {
		summary = strings.TrimSuffix(summary, ".") + ", " + prose.Plural(totals.NewHarm, "new harm") + "."
	}
	if totals.NewlyForbidden > 0 {
		summary = strings.TrimSuffix(summary, ".") + ", " + prose.Plural(totals.NewlyForbidden, "missing permission") + "."
	}
	if totals.PastLimits > 0 {
		summary = strings.TrimSuffix(summary, ".") + ", " + prose.Plural(totals.PastLimits, "figure") + " past the limit."
	}
	if totals.NowSkipped > 0 {
		summary += fmt.Sprintf(" What %s tested before is now skipped.", prose.Plural(totals.NowSkipped, "run"))
	}
	if totals.Errors > 0 {
		summary += fmt.Sprintf(
			" %s ended in error, which says nothing of the autoscaler.",
			prose.Plural(totals.Errors, "seed"),
		)
	}
	if few && !c.After.drills {
		summary += fmt.Sprintf(" A small change may be chance. To tell, run both sides with --seeds 1-%d.", enoughSeeds)
	}
	p.paragraph(summary)
	_, err := io.WriteString(w, p.String())
	return err
}

// distinct keeps the first of each text, and drops empty ones.
func distinct(all []string) (kept []string) {
	for _, text := range all {
		if text != "" && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

func seedList(seeds []int64) string {
	const shown = 10
	var words []string
	for _, seed := range seeds[:min(shown, len(seeds))] {
		words = append(words, strconv.FormatInt(seed, 10))
	}
	switch list := strings.Join(words, ", "); {
	case len(seeds) == 1:
		return "seed " + list
	case len(seeds) > shown:
		return fmt.Sprintf("seeds %s and %d more", list, len(seeds)-shown)
	default:
		return "seeds " + list
	}
}

func (f Figure) number(v float64) string {
	if f.seconds {
		return prose.Duration(time.Duration(math.Round(v)) * time.Second)
	}
	return strconv.FormatFloat(math.Round(v*100)/100, 'f', -1, 64)
}

func (f Figure) show(s Spread) string {
	if f.number(s.Min) == f.number(s.Max) {
		return f.number(s.Mean)
	}
	return fmt.Sprintf("%s (%s to %s)", f.number(s.Mean), f.number(s.Min), f.number(s.Max))
}

func (f Figure) conclusion() string {
	switch f.Change {
	case same:
		return same
	case noise:
		return "within noise"
	}
	amount := "+" + f.number(f.After.Mean)
	if f.Before.Mean != 0 {
		amount = fmt.Sprintf("%+.1f%%", 100*(f.After.Mean/f.Before.Mean-1))
	}
	return amount
}
