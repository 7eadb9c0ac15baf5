package reports

import (
	"fmt"
	"io"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/scenariofile"
	"github.com/simrun/simrun/sim"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub writes a GitHub Actions annotation for each run that failed, was skipped or left an
// invariant open. It goes on the step or assertion at fault, or else on the scenario's first line.
func GitHub(w io.Writer, run sim.Result, invariants []catalog.Invariant) error {
	level := ""
	switch {
	case run.Status == sim.Failed || run.Status == sim.Error:
		level = "error"
	case Open(run):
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
	return annotate(
		w,
		level,
		run.File,
		fmt.Sprintf("line=%d", max(line, 1)),
		string(run.Status)+": "+title(run),
		account(run, invariants),
	)
}

// GitHubDiagnostic writes a mistake in a file, or a warning, as an annotation.
func GitHubDiagnostic(w io.Writer, d scenariofile.Diagnostic) error {
	level := "error"
	if d.Warning {
		level = "warning"
	}
	return annotate(
		w,
		level,
		d.File,
		fmt.Sprintf("line=%d,col=%d", d.Line, d.Column),
		"simrun",
		prose.Printable(d.Message),
	)
}

func annotate(w io.Writer, level, file, place, title, message string) error {
	place = "file=" + escapeProperty.Replace(prose.Printable(file)) + "," + place + ","
	if file == "-" || strings.HasPrefix(file, "builtin:") {
		place = ""
	}
	_, err := fmt.Fprintf(
		w,
		"::%s %stitle=%s::%s\n",
		level,
		place,
		escapeProperty.Replace(prose.Printable(title)),
		escapeMessage.Replace(message),
	)
	return err
}
