package reports

import (
	"io"

	"github.com/simrun/simrun/internal/output/annotation"
	"github.com/simrun/simrun/sim"
)

// GitHub writes a GitHub Actions annotation for each run that was hurt, failed, was skipped or
// left an invariant open. It goes on the step or assertion at fault, or else on the scenario's first line.
func GitHub(w io.Writer, run sim.Result) error {
	level := ""
	switch {
	case run.Status.Unexpected():
		level = "error"
	case run.Undecided() || len(run.Forbidden) > 0:
		level = "warning"
	case run.Status == sim.Skipped:
		level = "notice"
	default:
		return nil
	}
	line := run.Line
	for _, v := range run.Violations {
		if v.Line > 0 {
			line = v.Line
			break
		}
	}
	return annotation.Annotation{
		Level: level, File: run.File, Line: max(line, 1),
		Title: string(run.Status) + ": " + title(run), Message: account(run),
	}.Write(w)
}
