package reports

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Printable spells out the control characters in text, so that it takes one line and cannot drive
// a terminal.
func Printable(text string) string {
	unsafe := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// clock writes a virtual time to the second, as a scenario would.
func clock(seconds float64) string {
	return scenarios.FormatDuration(time.Duration(math.Floor(seconds)) * time.Second)
}

// autoscalerOf names what ran, and how it differs from what the scenario's flags suggest.
func autoscalerOf(r sim.Result) string {
	a := r.Autoscaler
	name := strings.TrimSpace(a.Kind + " " + a.Version)
	if len(a.Defects) > 0 {
		name += " with the defect " + strings.Join(a.Defects, " and ")
	}
	if len(a.IgnoredArgs) > 0 {
		name += ", ignoring " + strings.Join(a.IgnoredArgs, " ")
	}
	return name
}

// title tells a run from the others of its file.
func title(r sim.Result) string {
	return fmt.Sprintf("%s (%s, seed %d)", r.Name, autoscalerOf(r), r.Seed)
}

func describe(v sim.Violation) string {
	where := ""
	if v.Group != "" {
		where = " in " + v.Group
	}
	if v.Line > 0 {
		where += fmt.Sprintf(" (line %d)", v.Line)
	}
	return fmt.Sprintf("%s at %s%s: %s", v.Invariant, clock(v.AtSeconds), where, v.Message)
}

// headline is the shortest account of why a run did not pass.
func headline(r sim.Result) string {
	if r.Reason == "" && len(r.Violations) > 0 {
		return describe(r.Violations[0])
	}
	return r.Reason
}
