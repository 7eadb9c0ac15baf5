// Package prose puts values into words, the same way in every message and report.
package prose

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Plural counts a noun, as in "1 pod" and "2 pods".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration writes a duration as a scenario would, with no unit that is zero.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	if d <= 0 {
		return d.String()
	}
	text := ""
	for _, unit := range []struct {
		name        string
		size, least time.Duration
	}{{"d", day, 2 * day}, {"h", time.Hour, time.Hour}, {"m", time.Minute, time.Minute}} {
		if d >= unit.least {
			text += strconv.FormatInt(int64(d/unit.size), 10) + unit.name
			d %= unit.size
		}
	}
	if d > 0 {
		text += d.String()
	}
	return text
}

// Seconds writes a virtual time to the second, as a scenario would.
func Seconds(seconds float64) string {
	return Duration(time.Duration(math.Floor(seconds)) * time.Second)
}

// List joins words as a sentence does: "a, b and c".
func List(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// Quote shows a user's text in a message, cut short if it is long.
func Quote(text string) string {
	if len(text) > 80 {
		text = strings.ToValidUTF8(text[:80], "") + "..."
	}
	return strconv.Quote(text)
}

// Printable spells out the control characters in text, so that it takes one line and cannot drive
// a terminal or a CI runner.
func Printable(text string) string {
	unsafe := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	text = strings.ToValidUTF8(text, "\uFFFD")
	// GitHub's and Azure's runners obey these anywhere in a line.
	text = strings.ReplaceAll(strings.ReplaceAll(text, "##[", `##\[`), "##vso[", `##vso\[`)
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

// Rounded is Duration to the nearest second.
func Rounded(d time.Duration) string { return Duration(d.Round(time.Second)) }
