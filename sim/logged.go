package sim

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/output/logline"
)

// errorLog keeps the latest errors and warnings of the autoscaler's log.
type errorLog struct {
	lines []loggedLine
	// routine holds the places from which klog warned at the very start, when nothing had gone wrong.
	routine []string
}

type loggedLine struct {
	at   time.Duration
	text string
}

var klogWarning = regexp.MustCompile(`^W\d{4} [\d:.]+ +\d+ (\S+)\]`)

func (l *errorLog) add(at time.Duration, line string) {
	const kept, longest = 2000, 600
	if !logline.IsError(line) {
		return
	}
	if place := klogWarning.FindStringSubmatch(line); place != nil {
		if slices.Contains(l.routine, place[1]) {
			return
		} else if at < 30*time.Second {
			l.routine = append(l.routine, place[1])
		}
	}
	if len(l.lines) == 2*kept {
		l.lines = slices.Delete(l.lines, 0, kept)
	}
	if len(line) > longest {
		line = strings.ToValidUTF8(line[:longest], "") + "..."
	}
	l.lines = append(l.lines, loggedLine{at, line})
}

// repeated returns the errors that were logged most often in a stretch of time. It leaves out those
// that had ceased by its second half, such as a passing fault's.
func (l *errorLog) repeated(since, until time.Duration) (repeated []LoggedError) {
	const least, most = 2, 3
	places, latest := map[string]int{}, map[string]time.Duration{}
	for _, line := range l.lines {
		if line.at < since {
			continue
		}
		text := logline.Message(line.text)
		kind := logline.Shape(text)
		if _, seen := places[kind]; !seen {
			places[kind], repeated = len(repeated), append(repeated, LoggedError{})
		}
		repeated[places[kind]] = LoggedError{Text: text, Times: repeated[places[kind]].Times + 1}
		latest[text] = line.at
	}
	repeated = slices.DeleteFunc(
		repeated,
		func(e LoggedError) bool { return e.Times < least || latest[e.Text] < (since+until)/2 },
	)
	slices.SortStableFunc(repeated, func(a, b LoggedError) int { return b.Times - a.Times })
	return repeated[:min(len(repeated), most)]
}
