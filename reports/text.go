package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// Text writes runs for people to read.
type Text struct {
	Color bool
	// Verbose tells the story of known and caught runs too, and how each invariant ended.
	Verbose bool
}

// Run writes one run: a line if it went as expected, and its story if it did not.
func (t Text) Run(w io.Writer, r sim.Result) error {
	p := &page{color: t.Color}
	p.verdict(r)
	if r.Reason != "" {
		p.lines(plain, indent, "reason: ", r.Reason)
	}
	p.caveats(r)
	if t.Verbose && r.Status != sim.Skipped {
		p.ending(r)
	}
	if unexpected(r) || t.Verbose && len(r.Violations)+len(r.Harm) > 0 {
		t.explain(p, r)
	} else if len(r.Harm) > 0 {
		p.line(yellow, indent+"harm: "+describeHarm(r.Harm[0]))
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (t Text) explain(p *page, r sim.Result) {
	if r.Description != "" {
		p.heading("Scenario")
		p.line(plain, "    > "+strings.Join(strings.Fields(r.Description), " "))
	}
	if len(r.Harm) > 0 {
		p.heading("Who was hurt")
		p.harm(r)
	}
	if len(r.Story) > 0 {
		p.heading("What happened")
		p.story(r.Story)
		p.sizes(r)
	}
	if len(r.Violations) > 0 {
		p.heading("What was violated")
		t.violations(p, r)
	}
	if r.Stacks != "" {
		p.heading("Stacks")
		p.stack(r.Stacks)
	}
	if r.Reproduce != "" {
		p.heading("Replay it, and add -v for every request and the autoscaler's log")
		p.line(plain, "    "+r.Reproduce)
	}
	p.WriteByte('\n')
}

// harm tells the first few harms of each goal, and each cause once.
func (p *page) harm(r sim.Result) {
	const shown = 5
	for _, goal := range r.Missed() {
		harms := slices.DeleteFunc(slices.Clone(r.Harm), func(h sim.Harm) bool { return h.Goal != goal })
		for i, h := range harms[:min(shown, len(harms))] {
			p.line(red, "    "+describeHarm(h))
			if i == 0 || h.Why != harms[i-1].Why {
				p.line(cyan, "      why: "+h.Why)
			}
		}
		if left := len(harms) - shown; left > 0 {
			p.line(dim, fmt.Sprintf("    and %d more of %s", left, goal))
		}
	}
	if r.Status == sim.Hurt {
		p.line(dim, "    No invariant blames the autoscaler. If this harm is meant, say so under `goals`.")
	}
}

func (t Text) violations(p *page, r sim.Result) {
	const shown = 5
	told := map[string]bool{}
	for _, name := range r.Violated() {
		promise := promiseOf(name)
		if promise != "" {
			promise = ", which promises: " + promise
		}
		p.line(red, "    "+name+promise)
		seen, left := 0, 0
		for _, v := range r.Violations {
			if v.Invariant != name {
				continue
			}
			seen++
			// Each distinct cause is told once, even if it comes late.
			cause, key := causeOf(v), fmt.Sprint(v.Callers, v.Untraced, len(v.Logged), v.Resembles)
			novel := len(cause) > 0 && !told[key]
			told[key] = true
			if seen > shown && !novel {
				left++
				continue
			}
			p.line(plain, "      "+strings.TrimPrefix(describe(v), name+" "))
			if seen == 1 && v.Stack != "" {
				p.stack(v.Stack)
			}
			if novel {
				for _, line := range cause {
					p.line(cyan, "        "+line)
				}
			}
		}
		if left > 0 {
			p.line(dim, fmt.Sprintf("      and %d more", left))
		}
	}
}

// The styles, as a terminal numbers them.
const (
	plain  = ""
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// indent lines up under the name on a verdict line.
const indent = "         "

// page is text in the making. No line starts with a user's words, as a CI runner could take those
// for a command.
type page struct {
	strings.Builder
	color bool
}

func (p *page) span(style, text string) {
	text = prose.Printable(text)
	if p.color && style != plain {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	p.WriteString(text)
}

func (p *page) line(style, text string) {
	p.span(style, strings.TrimRight(text, " "))
	p.WriteByte('\n')
}

func (p *page) lines(style, margin, label, text string) {
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		p.line(style, margin+label+strings.ReplaceAll(line, "\t", "    "))
		label = "| "
	}
}

func (p *page) heading(text string) {
	p.WriteByte('\n')
	p.line(bold, "  "+text)
}

func (p *page) stack(text string) { p.lines(dim, "      ", "| ", text) }

func (p *page) status(status sim.Status) {
	style, word := green, string(status)
	switch status {
	case sim.Hurt, sim.Failed, sim.Error:
		style, word = red, strings.ToUpper(word)
	case sim.Known, sim.Skipped:
		style = yellow
	}
	p.span(style, fmt.Sprintf("%-*s", len(indent), word))
}

func (p *page) verdict(r sim.Result) {
	p.status(r.Status)
	p.span(bold, r.Name)
	details := fmt.Sprintf("  %s, seed %d", autoscalerOf(r), r.Seed)
	if r.Status != sim.Skipped {
		details += fmt.Sprintf(", %s in %.2fs", prose.Seconds(r.VirtualSeconds), r.WallSeconds)
	}
	p.span(dim, details)
	if outcome := outcomeOf(r); outcome != "" {
		p.span(plain, "; "+outcome)
	}
	p.WriteByte('\n')
}

// caveats points out what a verdict alone would hide.
func (p *page) caveats(r sim.Result) {
	if note := standInNote(r); note != "" {
		p.line(yellow, indent+"note: "+note)
	}
	for _, line := range describeForbidden(r.Forbidden) {
		p.line(yellow, indent+"forbidden: "+line)
	}
	for _, state := range slices.Concat(r.Goals, r.Invariants) {
		if state.State == sim.Open && r.Status != sim.Error {
			text := "open: the run ended before " + state.Name + " was decided: " + state.Detail
			p.line(yellow, indent+strings.TrimSuffix(text, ": "))
		}
	}
	p.firstFew("excused: ", r.Excused)
	p.firstFew("warning: ", r.Warnings)
}

func (p *page) firstFew(label string, all []sim.Violation) {
	const shown = 3
	for _, v := range all[:min(shown, len(all))] {
		text := describe(v)
		if v.Excuse != "" {
			text += " (" + v.Excuse + ")"
		}
		p.line(yellow, indent+label+text)
	}
	if more := len(all) - shown; more > 0 {
		p.line(yellow, fmt.Sprintf("%s%s%d more", indent, label, more))
	}
}

func (p *page) ending(r sim.Result) {
	for _, state := range []string{sim.Missed, sim.Violated, sim.Held, sim.Idle, sim.Off} {
		var names []string
		for _, i := range slices.Concat(r.Goals, r.Invariants) {
			if i.State == state {
				names = append(names, i.Name)
			}
		}
		if len(names) > 0 {
			p.line(dim, indent+state+": "+strings.Join(names, ", "))
		}
	}
	for _, i := range r.Invariants {
		if i.State == sim.Partial {
			p.line(dim, indent+"partial: "+i.Name+", since "+i.Detail)
		}
	}
	if f := r.Figures; f != nil {
		p.line(dim, indent+totalsOf(f))
		for _, w := range byHarm(f) {
			if w.harmed() {
				p.line(dim, fmt.Sprintf("%sworkload %s, never fewer than %d ready", indent, w, w.LeastReady))
			}
		}
	}
	if r.TraceHash != "" {
		p.line(dim, indent+"trace hash: "+r.TraceHash)
	}
}
