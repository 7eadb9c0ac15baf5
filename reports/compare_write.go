package reports

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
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

type layout interface {
	heading(text string)
	list(items []string)
	commands(lines []string)
	table(rows [][]string)
	paragraph(text string)
	fmt.Stringer
}

func (c *Comparison) write(w io.Writer, p layout) error {
	var verdicts, harms, violations, replays []string
	changed, few := 0, false
	for _, s := range c.Scenarios {
		for _, v := range s.Verdicts {
			changed += len(v.Seeds)
			verdicts = append(verdicts, fmt.Sprintf("%s, %s: %s, now %s", s.Name, seedList(v.Seeds), v.Before, v.After))
		}
		for _, n := range s.NewHarm {
			harms = append(harms, fmt.Sprintf("%s misses %s on %d of %s, up from %d: %s. Why: %s",
				s.Name, n.Harm.Goal, n.After, prose.Plural(s.Seeds, "seed"), n.Before, n.Harm.Message, n.Harm.Why))
			replays = append(replays, n.Reproduce)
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
		{"New harm", harms, p.list}, {"New violations", violations, p.list}, {"Replay them", distinct(replays), p.commands},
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
		prose.Plural(len(c.Scenarios), "scenario"),
		prose.Plural(changed, "verdict"),
		prose.Plural(totals.NewViolations, "new violation"),
	)
	if totals.NewHarm > 0 {
		summary = strings.TrimSuffix(summary, ".") + ", " + prose.Plural(totals.NewHarm, "new harm") + "."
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
	if few {
		summary += fmt.Sprintf(" To tell a change from noise, run both sides with --seeds 1-%d.", enoughSeeds)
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
	if f.Change == undecided {
		return amount + ", or noise"
	}
	return amount
}

type textLayout struct{ strings.Builder }

func (p *textLayout) heading(text string) {
	if p.Len() > 0 {
		p.WriteByte('\n')
	}
	p.WriteString(prose.Printable(text) + "\n")
}

func (p *textLayout) paragraph(text string) { p.heading(text) }

func (p *textLayout) list(items []string) {
	for _, item := range items {
		p.WriteString("  - " + prose.Printable(item) + "\n")
	}
}

func (p *textLayout) commands(lines []string) { p.list(lines) }

func (p *textLayout) table(rows [][]string) {
	columns := tabwriter.NewWriter(p, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(columns, "  "+strings.Join(each(row, prose.Printable), "\t"))
	}
	_ = columns.Flush() // A Builder takes every write.
}

type markdownLayout struct{ strings.Builder }

// markup is whatever could start formatting, a link, a mention, a table cell or a tag.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#@$!:]")

func escape(text string) string { return markup.ReplaceAllString(prose.Printable(text), `\$0`) }

func (p *markdownLayout) heading(text string)   { p.WriteString("### " + escape(text) + "\n\n") }
func (p *markdownLayout) paragraph(text string) { p.WriteString(escape(text) + "\n") }

func (p *markdownLayout) list(items []string) {
	p.WriteString("- " + strings.Join(each(items, escape), "\n- ") + "\n\n")
}

// commands writes an indented code block, which nothing inside a line can end.
func (p *markdownLayout) commands(lines []string) {
	p.WriteString("    " + strings.Join(each(lines, prose.Printable), "\n    ") + "\n\n")
}

func (p *markdownLayout) table(rows [][]string) {
	for i, row := range rows {
		p.WriteString("| " + strings.Join(each(row, escape), " | ") + " |\n")
		if i == 0 {
			p.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	p.WriteByte('\n')
}

func each(cells []string, change func(string) string) (changed []string) {
	for _, cell := range cells {
		changed = append(changed, change(cell))
	}
	return changed
}
