package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/simrun/simrun/internal/atomicfile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/reports"
	"github.com/simrun/simrun/internal/scenariofile"
	"github.com/simrun/simrun/internal/search"
	"github.com/simrun/simrun/sim"
)

const (
	resultFile      = "result.json"
	explorationFile = "exploration.json"
)

// exploration is the content of explorationFile: all that merge needs of a shard.
type exploration struct {
	Settings explorationSettings `json:"settings"`
	*search.Outcome
}

// explorationSettings are what the shards of one exploration have in common.
type explorationSettings struct {
	Seed       int64 `json:"seed"`
	Runs       int   `json:"runs"`
	Examples   int   `json:"examples"`
	ShrinkRuns int   `json:"shrinkRuns"`
	// Subject is a hash of the clouds, the scenario and the autoscaler's settings.
	Subject string `json:"subject"`
}

func settingsOf(s *search.Search, f *exploreFlags) explorationSettings {
	subject := sha256.New()
	fmt.Fprintln(subject, f.defects, f.extraArgs, f.program.Version, len(s.Known))
	for _, o := range s.Subjects {
		if fmt.Fprintln(subject, o.Cloud, o.Kind); o.Around != nil {
			text, _ := scenariofile.Marshal(o.Around) // It was loaded, so it can be written.
			subject.Write(text)
		}
	}
	return explorationSettings{s.Seed, s.Runs, s.Examples, s.ShrinkRuns, fmt.Sprintf("%.8x", subject.Sum(nil))}
}

// finish writes the record, and then the report, whose presence says that the shard is complete.
func (x *exploration) finish(out *output, interrupted bool) error {
	var err error
	if out.dir != "" {
		err = atomicfile.Write(filepath.Join(out.dir, explorationFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(x) })
	}
	w := out.stderr
	if out.format == "text" {
		w = out.stdout
	}
	fmt.Fprint(w, x.Coverage)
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
