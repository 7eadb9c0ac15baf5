package reports

import (
	"fmt"
	"path"
	"strings"

	"github.com/simrun/simrun/sim"
)

// causeOf tells, a line at a time, where in the autoscaler a violation came from.
func causeOf(v sim.Violation) (lines []string) {
	width := 0
	for _, c := range v.Callers {
		width = max(width, len(c.Function))
	}
	for i, c := range v.Callers {
		if i == 0 {
			lines = append(lines, "callers, innermost first:")
		}
		lines = append(lines, fmt.Sprintf("  %-*s  %s:%d", width, c.Function, path.Base(c.File), c.Line))
	}
	if len(v.Callers) > 0 && v.Callers[0].Link != "" {
		lines = append(lines, "source: "+v.Callers[0].Link)
	}
	if v.Untraced != "" {
		lines = append(lines, "no callers: "+v.Untraced)
	}
	for _, logged := range v.Logged {
		lines = append(lines, fmt.Sprintf("it logged %d times meanwhile: %s", logged.Times, logged.Text))
	}
	for _, incident := range v.Resembles {
		lines = append(lines, strings.TrimSpace("resembles builtin:"+incident.Scenario+" "+incident.Source))
		if incident.Avoid != "" {
			lines = append(lines, "  to avoid that: "+incident.Avoid)
		}
	}
	return lines
}
