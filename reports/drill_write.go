package reports

import (
	"fmt"
	"io"
	"strings"
)

// Table writes the drills or the variants of a report, and nothing if it has neither.
func (t Text) Table(w io.Writer, r Report) error {
	p := &page{color: t.Color}
	if drills := tableOf(r); drills != nil {
		p.drills(drills)
	}
	if len(r.Variants) > 0 {
		var table textLayout
		sweepOf(r).write(&table)
		p.WriteString(table.String() + "\n")
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) drills(t *drillTable) {
	p.line(bold, t.Title)
	if t.Note != "" {
		p.line(yellow, "  note: "+t.Note)
	}
	width := 0
	for _, row := range t.Rows {
		width = max(width, len(row.ID())+2)
	}
	margin := strings.Repeat(" ", 2+width+len(indent))
	for _, row := range t.Rows {
		p.span(plain, fmt.Sprintf("  %-*s", width, row.ID()))
		p.status(row.Status)
		for i, f := range row.Findings {
			style := plain
			if !row.Status.Unexpected() {
				style = dim
			}
			p.line(style, margin[:min(i, 1)*len(margin)]+f.What)
			if f.Why != "" {
				p.line(cyan, margin+"  why: "+f.Why)
			}
		}
	}
	if len(t.Remedies)+len(t.Failures) > 0 {
		p.WriteByte('\n')
		p.line(bold, "Remedies")
	}
	for _, r := range t.Remedies {
		p.line(green, "  proved: "+r.Description)
		p.line(plain, "    "+r.Effect)
		p.lines(dim, "      ", "| ", r.Patch)
	}
	if t.Together != "" {
		p.line(plain, "  "+t.Together)
	}
	for _, text := range t.Failures {
		p.line(yellow, "  "+text)
	}
	p.WriteByte('\n')
}

// MarkdownTable is Text.Table for a pull request or a job's summary.
func MarkdownTable(w io.Writer, r Report) error {
	var p markdownLayout
	if len(r.Variants) > 0 {
		sweepOf(r).write(&p)
		p.WriteByte('\n')
	}
	if t := tableOf(r); t != nil {
		p.drills(t)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *markdownLayout) drills(t *drillTable) {
	paragraph := func(text string) {
		if text != "" {
			p.WriteString(escape(text) + "\n\n")
		}
	}
	p.heading(t.Title)
	paragraph(t.Note)
	rows := [][]string{{"Drill", "Verdict", "What happened", "Why"}}
	for _, row := range t.Rows {
		for _, f := range row.Findings {
			rows = append(rows, []string{row.ID(), string(row.Status), f.What, f.Why})
		}
	}
	p.table(rows)
	for _, r := range t.Remedies {
		p.heading("Proved: " + r.Description)
		paragraph(r.Effect)
		p.WriteString(fenced("yaml", r.Patch))
	}
	paragraph(t.Together)
	if len(t.Failures) > 0 {
		p.list(t.Failures)
	}
}
