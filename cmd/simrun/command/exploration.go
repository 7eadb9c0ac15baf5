package command

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/simrun/simrun/cmd/simrun/internal/search"
	"github.com/simrun/simrun/internal/output/atomicfile"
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
	profile := ""
	if out.dir != "" {
		profile = filepath.Join(out.dir, coverFile)
		err = atomicfile.Write(
			filepath.Join(out.dir, explorationFile),
			func(w io.Writer) error { return json.NewEncoder(w).Encode(x) },
		)
	}
	fmt.Fprint(out.remarks(), x.Coverage)
	out.html.Covered += x.Coverage.String()
	err = cmp.Or(err, out.cover(x.Code, profile))
	out.listFindings()
	out.warnOfOldFindings()
	out.report.Explored = &x.Coverage.Runs
	expected := len(out.report.Runs)
	if interrupted {
		expected++
	}
	return cmp.Or(err, out.finish(expected))
}

// resembled names the built-in incidents that a finding looks like.
func resembled(r sim.Result) (names []string) {
	for _, v := range r.Violations {
		for _, incident := range v.Resembles {
			names = append(names, "builtin:"+incident.Scenario)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// adviceOn repeats, where it will be read, what an owner can act on.
func adviceOn(r sim.Result) (lines []string) {
	if len(r.Harm) > 0 {
		lines = append(lines, "harm: "+r.Harm[0].Message)
	}
	for _, v := range r.Violations {
		for _, incident := range v.Resembles {
			if line := "to avoid it: " + incident.Avoid; incident.Avoid != "" && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// listFindings puts the new findings first, in the reports too, and lists them all.
func (o *output) listFindings() {
	places := make([]int, len(o.report.Runs))
	for i := range places {
		places[i] = i
	}
	found := o.report.Runs
	slices.SortStableFunc(places, func(a, b int) int {
		return min(len(resembled(found[a])), 1) - min(len(resembled(found[b])), 1)
	})
	o.report.Runs = nil
	for i, place := range places {
		r := found[place]
		o.report.Runs = append(o.report.Runs, r)
		if i == 0 {
			fmt.Fprintln(o.remarks(), "What was found")
		}
		line := "new  " + r.File
		if names := resembled(r); len(names) > 0 {
			line = "seen " + r.File + ", like " + strings.Join(names, ", ")
		}
		fmt.Fprintln(o.remarks(), "  "+prose.Printable(line))
		for _, advice := range adviceOn(r) {
			fmt.Fprintln(o.remarks(), "       "+prose.Printable(advice))
		}
	}
	o.html.Reorder(places)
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
