package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/output/logline"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// LogExcerpts keeps what the autoscaler had logged by the first violation of each invariant. The zero value is
// ready to use.
type LogExcerpts struct {
	// said holds the latest line of each shape, so that a loop's chatter takes a few lines however long it goes on.
	said   map[string]*saying
	count  int
	before map[string]string
}

type saying struct {
	// speaker is what comes before the text when several programs run.
	speaker      string
	text         string
	first, last  float64
	times, order int
}

// Add takes the run's next event. It suits sim.Options.Trace.
func (x *LogExcerpts) Add(e sim.Event) {
	const mostShapes, longest = 5000, 600
	if x.said == nil {
		x.said, x.before = map[string]*saying{}, map[string]string{}
	}
	switch e.Kind {
	case sim.EventLog:
		speaker := ""
		if e.Program != "" {
			speaker = e.Program + ": "
		}
		text := withoutBuildFolders(strings.TrimPrefix(e.Text, speaker))
		if len(text) > longest {
			text = strings.ToValidUTF8(text[:longest], "") + "..."
		}
		shape := speaker + logline.Shape(text)
		if len(x.said) == mostShapes {
			maps.DeleteFunc(x.said, func(_ string, s *saying) bool { return s.order <= x.count-mostShapes/2 })
		}
		s := cmp.Or(x.said[shape], &saying{speaker: speaker, first: e.AtSeconds})
		x.count++
		s.text, s.last, s.times, s.order = text, e.AtSeconds, s.times+1, x.count
		x.said[shape] = s
	case sim.EventViolation:
		invariant, _, _ := strings.Cut(e.Text, ":")
		if _, seen := x.before[invariant]; !seen {
			x.before[invariant] = x.excerpt()
		}
	}
}

// excerpt has the latest errors, however old, since the one that matters may have come once. Then come the last lines.
func (x *LogExcerpts) excerpt() string {
	const mostErrors, mostOthers = 10, 10
	var lines []string
	errors, others := 0, 0
	for _, s := range slices.SortedFunc(maps.Values(x.said), func(a, b *saying) int { return b.order - a.order }) {
		switch {
		case logline.IsError(s.text) && errors < mostErrors:
			errors++
		case others < mostOthers:
			others++
		default:
			continue
		}
		line := fmt.Sprintf("%9s  %s%s", prose.Seconds(s.last), s.speaker, logline.Message(s.text))
		if s.times > 1 {
			line += fmt.Sprintf(" [%d like it, since %s]", s.times, prose.Seconds(s.first))
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}
