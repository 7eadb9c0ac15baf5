package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/simrun/simrun/internal/atomicfile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/reports"
	"github.com/simrun/simrun/sim"
)

// output prints each run as it comes, where the format allows, and the whole report at the end.
type output struct {
	format, dir    string
	stdout, stderr io.Writer
	text           reports.Text
	html           reports.HTML
	report         reports.Report
	started        time.Time
}

func (f *runFlags) newOutput(cmd *cobra.Command) (*output, error) {
	o := &output{
		format: f.format, dir: f.out, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), started: time.Now(),
		text: reports.Text{Invariants: vocabulary().Invariants, Verbose: f.verbose, Color: wantsColor(cmd.OutOrStdout())},
	}
	o.html.Invariants = o.text.Invariants
	if f.sharded {
		o.report.Shard = &f.shard
	}
	if f.out != "" {
		if err := os.MkdirAll(filepath.Join(f.out, runsFolder), 0o777); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	return o, nil
}

func wantsColor(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func (o *output) add(done outcome) error {
	result := done.result
	if done.trace != nil {
		o.html.Draw(len(o.report.Runs), result, &done.trace.timeline)
	}
	o.report.Runs = append(o.report.Runs, result)
	if o.text.Verbose && done.trace != nil {
		// The other formats must stay one document.
		w := o.stderr
		if o.format == "text" {
			w = o.stdout
		}
		fmt.Fprintf(w, "trace of %s, seed %d\n", prose.Printable(result.Name), result.Seed)
		if err := done.trace.copyTo(w); err != nil {
			return err
		}
	}
	switch o.format {
	case "text":
		return o.text.Run(o.stdout, result)
	case "github":
		return reports.GitHub(o.stdout, result, done.task.job.Scenario.Line, o.text.Invariants)
	}
	return nil
}

func (o *output) finish(expectedRuns int) error {
	o.report.Interrupted = len(o.report.Runs) < expectedRuns
	writeJSON := func(w io.Writer) error { return reports.JSON(w, o.report) }
	writeJUnit := func(w io.Writer) error { return reports.JUnit(w, o.report, o.text.Invariants) }
	writeHTML := func(w io.Writer) error { return o.html.Write(w, o.report) }
	var err error
	if o.dir != "" {
		err = cmp.Or(atomicfile.Write(filepath.Join(o.dir, "result.json"), writeJSON), atomicfile.Write(filepath.Join(o.dir, "junit.xml"), writeJUnit),
			atomicfile.Write(filepath.Join(o.dir, "report.html"), writeHTML))
	}
	switch o.format {
	case "json":
		return cmp.Or(err, writeJSON(o.stdout))
	case "junit":
		return cmp.Or(err, writeJUnit(o.stdout))
	}
	w := bufio.NewWriter(o.stdout)
	fmt.Fprintf(w, "%s (%.1fs)\n", o.report.Summary(), time.Since(o.started).Seconds())
	if o.report.Count(sim.Known) > 0 && !o.text.Verbose {
		fmt.Fprintln(w, `A known run shows a bug that its scenario expects. Add --strict to read what happened.`)
	}
	return cmp.Or(err, w.Flush())
}
