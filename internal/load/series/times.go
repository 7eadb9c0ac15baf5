package series

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/wellknown"
)

// reading is one way to understand a column of times. It returns the time since some fixed instant.
type reading func(text string) (time.Duration, bool)

const day = 24 * time.Hour

// localDate has its year last, and then perhaps a time of day.
var localDate = regexp.MustCompile(`^(\d{1,2})([./-])(\d{1,2})[./-](\d{4}|\d{2})(?:,?[\s\x{a0}]+(.+))?$`)

func timestamp(text string) (time.Duration, bool) {
	at, ok := wellknown.ParseTimestamp(text)
	return at.Sub(wellknown.Earliest), ok && at.Year() >= 1970 && at.Year() <= 2200
}

// unixTime is in seconds, as Prometheus has it, or in milliseconds, as Grafana does.
func unixTime(text string) (time.Duration, bool) {
	seconds, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", "."), 64)
	if seconds >= 1e11 {
		seconds /= 1000
	}
	// A spreadsheet's 1.77E+12 has lost the digits that matter.
	ok := err == nil && seconds >= 1e8 && seconds < 7e9 && !strings.ContainsAny(text, "eE")
	return time.Duration(math.Round(seconds*1000)) * time.Millisecond, ok
}

func timeOfDay(text string) (time.Duration, bool) { return wellknown.ParseTimeOfDay(text) }

func isTimeOfDay(text string) bool {
	_, ok := timeOfDay(text)
	return ok
}

func dateWith(dayFirst bool) reading {
	return func(text string) (time.Duration, bool) {
		part := localDate.FindStringSubmatch(text)
		// Nobody who writes points puts the month first.
		if part == nil || part[2] == "." && !dayFirst {
			return 0, false
		}
		month, dayOfMonth, year := part[1], part[3], part[4]
		if dayFirst {
			month, dayOfMonth = dayOfMonth, month
		}
		if len(year) == 2 {
			year = "20" + year
		}
		date, ok := timestamp(year + "-" + month + "-" + dayOfMonth)
		clock, timed := timeOfDay(part[5])
		return date + clock, ok && (timed || part[5] == "")
	}
}

func namedMonth(text string) (time.Duration, bool) {
	text = strings.Join(strings.Fields(strings.NewReplacer(",", " ", "-", " ").Replace(text)), " ")
	for _, date := range []string{"2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006"} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", " 3:04 PM", " 3:04:05 PM"} {
			if at, err := time.Parse(date+clock, text); err == nil {
				return timestamp(at.Format(time.RFC3339))
			}
		}
	}
	return 0, false
}

func (opts Options) duration(text string) (time.Duration, bool) {
	d, err := opts.Duration(text)
	return d, err == nil
}

func (opts Options) readings() []reading {
	return []reading{timestamp, unixTime, opts.duration, timeOfDay, namedMonth, dateWith(true), dateWith(false)}
}

func (opts Options) isTime(text string) bool {
	return slices.ContainsFunc(opts.readings(), func(read reading) bool {
		_, ok := read(text)
		return ok
	})
}

// readTimes reads all the cells in the one way that suits them all, as times since the first.
func (opts Options) readTimes(cells []cell) ([]time.Duration, *Mistake) {
	var found []time.Duration
	furthest := 0
	for _, read := range opts.readings() {
		times := readAll(cells, read)
		furthest = max(furthest, len(times))
		if len(times) < len(cells) {
			continue
		}
		for i := range found {
			if found[i] != times[i] {
				return nil, mistake(cells[i].line, "%s could have its day or its month first; write dates as 2026-03-04",
					prose.Quote(cells[i].text))
			}
		}
		found = times
	}
	if found != nil {
		return found, nil
	}
	c := cells[furthest]
	if opts.isTime(c.text) {
		return nil, mistake(c.line, "the time %s is not written like those before it", prose.Quote(c.text))
	}
	return nil, mistake(c.line, "%s is not a time, such as 2026-03-04 10:00:00, 1772618400, 10:00 or 90m",
		prose.Quote(c.text))
}

// readAll stops at the first cell that it cannot read.
func readAll(cells []cell, read reading) (times []time.Duration) {
	var first time.Duration
	daily := isTimeOfDay(cells[0].text)
	for i, c := range cells {
		at, ok := read(c.text)
		if !ok {
			break
		}
		if i == 0 {
			first = at
		}
		at -= first
		if daily && i > 0 {
			// Without dates, the clock's going back means the next day.
			at += (times[i-1] - at + day - 1) / day * day
		}
		times = append(times, at)
	}
	return times
}
