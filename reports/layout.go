package reports

import (
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/simrun/simrun/internal/prose"
)

// layout is a way to write the same document, for a terminal or as Markdown.
type layout interface {
	heading(text string)
	list(items []string)
	commands(lines []string)
	table(rows [][]string)
	paragraph(text string)
	fmt.Stringer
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
