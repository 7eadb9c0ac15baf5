package wellknown

import (
	"fmt"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/prose"
)

// Epoch is time 0 of a run that names no start: a Monday at midnight.
var Epoch = time.Date(2000, 1, 3, 0, 0, 0, 0, time.UTC)

// Earliest is the earliest start. A synctest bubble's clock begins there, and only goes forward.
var Earliest = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// latestYear leaves room for the longest run before a count of nanoseconds overflows.
const latestYear = 2200

// ParseStart reads a scenario's start: a day of the week, a time of day, both, or a timestamp. It is
// in UTC unless the timestamp has an offset. On an error it returns Epoch.
func ParseStart(text string) (time.Time, error) {
	if at, ok := ParseTimestamp(text); ok {
		if at.Before(Earliest) || at.Year() > latestYear {
			return Epoch, fmt.Errorf("%s is not in the years %d to %d", prose.Quote(text), Earliest.Year(), latestYear)
		}
		return at.Truncate(time.Second), nil
	}
	start, words := Epoch, strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " ")))
	for days := 0; days < 7 && len(words) > 0; days++ {
		day := Epoch.AddDate(0, 0, days)
		if len(words[0]) >= 3 && strings.HasPrefix(strings.ToLower(day.Weekday().String()), words[0]) {
			start, words = day, words[1:]
			break
		}
	}
	clock := strings.TrimSuffix(strings.Join(words, ""), "utc")
	if clock == "" {
		return start, nil
	}
	if sinceMidnight, ok := ParseTimeOfDay(clock); ok {
		return start.Add(sinceMidnight), nil
	}
	const forms = "neither a day and a time, such as Wednesday 10:00, nor a timestamp, such as 2026-03-04T10:00:00Z"
	return Epoch, fmt.Errorf("%s is %s", prose.Quote(text), forms)
}

// ParseTimeOfDay reads 9:30, 09:30:15 or 9:30 pm as the time since midnight.
func ParseTimeOfDay(text string) (sinceMidnight time.Duration, ok bool) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), ""))
	for _, layout := range []string{"15:04", "15:04:05", "3:04PM", "3:04:05PM", "3PM"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), true
		}
	}
	return 0, false
}

// ParseTimestamp reads a date whose year comes first, with or without a time and an offset, into UTC.
func ParseTimestamp(text string) (at time.Time, ok bool) {
	text = strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), " UTC")
	text = strings.NewReplacer("T", " ", "/", "-", " +", "+", " -", "-").Replace(text)
	for _, clock := range []string{" 15:04:05", " 15:04", ""} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if at, err := time.Parse("2006-1-2"+clock+offset, text); err == nil {
				return at.UTC(), true
			}
		}
	}
	return time.Time{}, false
}

// ImageCheck is how often Karpenter looks whether the image behind an alias has been superseded.
const ImageCheck = 30 * time.Minute
