package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/simrun/simrun/cmd/simrun/internal/search"
	"github.com/simrun/simrun/internal/atomicfile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/sim"
)

// exploration is the content of explorationFile.
type exploration struct {
	Version int `json:"version"`
	// Kept is how many examples of each symptom were shrunk.
	Kept int `json:"kept"`
	*search.Outcome
}

// finish writes the record, and then the report, whose presence says that the shard is complete.
func (x *exploration) finish(out *output, interrupted bool) error {
	var err error
	if out.dir != "" {
		err = atomicfile.Write(
			filepath.Join(out.dir, explorationFile),
			func(w io.Writer) error { return json.NewEncoder(w).Encode(x) },
		)
	}
	w := out.stderr
	if out.format == "text" {
		w = out.stdout
	}
	fmt.Fprint(w, x.Coverage)
	out.warnOfOldFindings()
	out.report.Explored = &x.Coverage.Runs
	expected := len(out.report.Runs)
	if interrupted {
		expected++
	}
	return cmp.Or(err, out.finish(expected))
}

func (f *runFlags) explorationVerdict(report reports.Report, c search.Coverage) error {
	switch {
	case report.Interrupted:
		return exit{code: exitInterrupted}
	case c.Skipped > 0 && c.Skipped == c.Runs:
		return errors.New("every run was skipped, so nothing was tested")
	case report.Count(sim.Error) > 0:
		return exit{code: exitHarness}
	case len(report.Runs) > 0:
		return exit{code: exitFailed}
	case c.Skipped > 0 && slices.Contains(f.failOn, "skipped"):
		return exit{exitFailed, "--fail-on skipped: " + prose.Plural(c.Skipped, "run") + " skipped"}
	case c.Open > 0 && slices.Contains(f.failOn, "open"):
		return exit{exitFailed, "--fail-on open: " + prose.Plural(c.Open, "run") + " ended with an invariant still open"}
	}
	return nil
}
