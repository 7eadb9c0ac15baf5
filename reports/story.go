package reports

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// story writes a table of events, each with its group's size just after it.
func (p *page) story(events []sim.Event) {
	events = trim(fold(tally(events)))
	timeWidth, groupWidth := len("time"), 0
	groups := map[string]bool{}
	for _, e := range events {
		timeWidth = max(timeWidth, len(prose.Seconds(e.AtSeconds)))
		if e.Size != nil {
			groups[e.Group], groupWidth = true, max(groupWidth, len(e.Group), len("group"))
		}
	}
	row := func(style, at, group, target, ready, pending, who, what string) {
		if len(groups) > 1 {
			at = fmt.Sprintf("%*s  %-*s", timeWidth, at, groupWidth, group)
		}
		p.line(style, fmt.Sprintf("    %*s  %6s %5s %7s  %-10s  %s", timeWidth, at, target, ready, pending, who, what))
	}
	row(dim, "time", "group", "target", "ready", "pending", "cause", "event")
	for _, e := range events {
		var group, target, ready, pending string
		if s := e.Size; s != nil {
			group, target, ready, pending = e.Group, fmt.Sprint(s.Target), fmt.Sprint(s.Ready), fmt.Sprint(s.Pending)
		}
		switch e.Kind {
		case sim.EventGap:
			row(dim, "...", "", "", "", "", "", e.Text)
		case sim.EventViolation:
			row(red, prose.Seconds(e.AtSeconds), group, target, ready, pending, "VIOLATION", e.Text)
		case sim.EventHarm:
			row(red, prose.Seconds(e.AtSeconds), group, target, ready, pending, "HARM", e.Text)
		case sim.EventStep:
			row(cyan, prose.Seconds(e.AtSeconds), group, target, ready, pending, "scenario", e.Text)
		case sim.EventLog:
			row(dim, prose.Seconds(e.AtSeconds), group, target, ready, pending, "its log", e.Text)
		default:
			row(plain, prose.Seconds(e.AtSeconds), group, target, ready, pending, e.Actor, e.Text)
		}
	}
}

// sizes writes how each group's target moved, and where the group ended.
func (p *page) sizes(r sim.Result) {
	const ends, mostGroups = 5, 10
	moves, last := map[string][]string{}, map[string]int{}
	for _, e := range r.Story {
		if e.Kind == sim.EventGap {
			for group := range moves {
				moves[group] = append(moves[group], "...")
			}
		}
		if target, seen := last[e.Group]; e.Size != nil && e.Group != "" && (!seen || target != e.Size.Target) {
			moves[e.Group] = append(moves[e.Group], fmt.Sprintf("%d at %s", e.Size.Target, prose.Seconds(e.AtSeconds)))
			last[e.Group] = e.Size.Target
		}
	}
	if len(moves) == 0 {
		return
	}
	p.heading("Size over time")
	groups := slices.Sorted(maps.Keys(moves))
	for _, group := range groups[:min(len(groups), mostGroups)] {
		steps := moves[group]
		if len(steps) > 2*ends+1 {
			steps = slices.Concat(steps[:ends], []string{"..."}, steps[len(steps)-ends:])
		}
		p.line(plain, "    "+group+": target "+strings.Join(slices.Compact(steps), ", "))
		if g, ok := r.Groups[group]; ok {
			p.line(
				plain,
				fmt.Sprintf(
					"      it ended at %s with a target of %d, %s and %d ready; the target ranged from %d to %d",
					prose.Seconds(r.VirtualSeconds),
					g.Target,
					prose.Plural(g.Servers, "server"),
					g.Ready,
					g.LowestTarget,
					g.HighestTarget,
				),
			)
		}
	}
	if more := len(groups) - mostGroups; more > 0 {
		p.line(dim, "    and "+prose.Plural(more, "more group"))
	}
}

// tally makes one line of the same event coming again and again, with nothing between.
func tally(events []sim.Event) []sim.Event {
	var tallied []sim.Event
	for i := 0; i < len(events); {
		e, n := events[i], 1
		for i+n < len(events) && sameButForTime(e, events[i+n]) {
			n++
		}
		i += n
		if n > 1 {
			e.Text += fmt.Sprintf(" [%d times, until %s]", n, prose.Seconds(events[i-1].AtSeconds))
		}
		tallied = append(tallied, e)
	}
	return tallied
}

func sameButForTime(a, b sim.Event) bool {
	sameSize := a.Size == b.Size || a.Size != nil && b.Size != nil && *a.Size == *b.Size
	return sameSize && a.Kind == b.Kind && a.Actor == b.Actor && a.Group == b.Group && a.Text == b.Text
}

func isFinding(e sim.Event) bool { return e.Kind == sim.EventViolation || e.Kind == sim.EventHarm }

// trim ends the story soon after its last harm or violation.
func trim(events []sim.Event) []sim.Event {
	const aftermath = 10
	end := len(events)
	for i, e := range events {
		if isFinding(e) {
			end = i + 1 + aftermath
		}
	}
	if end+1 >= len(events) {
		return events
	}
	return append(
		events[:end],
		sim.Event{AtSeconds: events[end].AtSeconds, Kind: sim.EventGap, Text: "the run goes on to its end"},
	)
}

// A stretch is folded if it has at least leastRounds rounds of at most longestRound events.
const (
	leastRounds  = 6
	longestRound = 16
)

// numbers matches counts, the ids that clouds give their servers, and what tally adds.
var numbers = regexp.MustCompile(`[0-9a-f]*[0-9][0-9a-f]*| \[\d+ times, until .*`)

// fold replaces the middle of each stretch that repeats but for its numbers with one gap. The first
// two rounds and the last show the trend. The first violation of each kind is never folded.
func fold(events []sim.Event) []sim.Event {
	shapes := make([]string, len(events))
	violated := map[string]bool{}
	for i, e := range events {
		shapes[i] = fmt.Sprint(e.Kind, "\x00", e.Actor, "\x00", e.Group, "\x00", numbers.ReplaceAllString(e.Text, ""))
		if isFinding(e) && !violated[shapes[i]] {
			violated[shapes[i]] = true
			shapes[i] += "\x00first"
		}
	}
	var folded []sim.Event
	for i := 0; i < len(events); {
		length, rounds := repetition(shapes[i:])
		if rounds < leastRounds {
			folded = append(folded, events[i])
			i++
			continue
		}
		from, to := i+2*length, i+(rounds-1)*length
		what := "the line above"
		if length > 1 {
			what = fmt.Sprintf("the %d lines above", length)
		}
		folded = append(folded, events[i:from]...)
		folded = append(folded, sim.Event{
			AtSeconds: events[from].AtSeconds, Kind: sim.EventGap,
			Text: fmt.Sprintf("%d more like %s, until %s", rounds-3, what, prose.Seconds(events[to-1].AtSeconds)),
		})
		folded = append(folded, events[to:to+length]...)
		i = to + length
	}
	return folded
}

// repetition finds the round at the start of shapes whose repeats reach furthest.
func repetition(shapes []string) (length, rounds int) {
	for n := 1; n <= longestRound; n++ {
		end := n
		for end < len(shapes) && shapes[end] == shapes[end-n] {
			end++
		}
		if times := end / n; times >= leastRounds && times*n > length*rounds {
			length, rounds = n, times
		}
	}
	return length, rounds
}

// TraceLine writes one event of a whole trace, with its time to the millisecond.
func TraceLine(e sim.Event) string {
	ms := int64(e.AtSeconds*1000 + 0.5)
	line := fmt.Sprintf(
		"%3d:%02d:%02d.%03d %-9s %s",
		ms/3_600_000,
		ms/60_000%60,
		ms/1000%60,
		ms%1000,
		e.Kind,
		prose.Printable(e.Text),
	)
	if s := e.Size; s != nil {
		line += fmt.Sprintf("  [%s: target %d, ready %d; pending %d]", prose.Printable(e.Group), s.Target, s.Ready, s.Pending)
	}
	return line
}
