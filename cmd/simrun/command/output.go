package command

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/reports"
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
	// tabular is set if the runs are told in one table at the end, and not one by one.
	tabular bool
	// reached holds the lines that the runs so far have reached, by their indexes.
	reached map[int]bool
}

func (f *runFlags) newOutput(cmd *cobra.Command) (*output, error) {
	o := &output{
		format: f.format, dir: f.out, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), started: time.Now(),
		reached: map[int]bool{},
		text:    reports.Text{Verbose: f.verbose, Color: wantsColor(cmd.OutOrStdout())},
	}
	if f.sharded {
		o.report.Shard = &f.shard
	}
	if f.out == "" {
		return o, nil
	}
	// The reports on disk are worth finishing even if nobody reads the output to its end.
	o.stdout, o.stderr = outlastsReader{o.stdout}, outlastsReader{o.stderr}
	if err := os.MkdirAll(filepath.Join(f.out, runsFolder), 0o777); err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	// An earlier command's results must not pass for this one's, if this one is killed.
	for _, name := range []string{resultFile, junitFile, htmlFile, explorationFile, timelinesFile, coverFile, remediedFile} {
		if err := os.Remove(filepath.Join(f.out, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	return o, nil
}

// warnOfOldResult is for a command that refused its input, and so left --out as it was.
func warnOfOldResult(w io.Writer, dir string, began time.Time) {
	// A file's time may lag the clock by a tick.
	info, err := os.Stat(filepath.Join(dir, resultFile))
	if dir != "" && err == nil &&
		info.ModTime().Before(began.Add(-10*time.Millisecond)) {
		fmt.Fprintf(w, "simrun: the reports in %s are still those of an earlier command\n", prose.Printable(dir))
	}
}

// warnOfOld counts the scenarios in a folder of --out that are not this command's.
func (o *output) warnOfOld(subfolder string, own []string) {
	folder := filepath.Join(o.dir, subfolder)
	entries, _ := os.ReadDir(folder) // Without a folder there are none.
	old := slices.DeleteFunc(entries, func(e os.DirEntry) bool { return slices.Contains(own, e.Name()) })
	if o.dir != "" && len(old) > 0 {
		fmt.Fprintf(
			o.stderr,
			"simrun: %s also holds %s from before\n",
			prose.Printable(folder),
			prose.Plural(len(old), "file"),
		)
	}
}

// remarks takes what is for people only. The formats other than text must stay one document.
func (o *output) remarks() io.Writer {
	if o.format == "text" {
		return o.stdout
	}
	return o.stderr
}

func (o *output) add(done outcome) error {
	result := done.result
	if done.trace != nil && o.dir != "" {
		o.html.Draw(len(o.report.Runs), result, &done.trace.timeline)
	}
	o.report.Runs = append(o.report.Runs, result)
	for _, line := range done.lines.Reached {
		o.reached[line] = true
	}
	if o.text.Verbose && done.trace != nil {
		w := o.remarks()
		fmt.Fprintf(w, "trace of %s, seed %d\n", prose.Printable(result.Name), result.Seed)
		if err := done.trace.copyTo(w); err != nil {
			return err
		}
	}
	switch {
	case o.format == "github":
		return reports.GitHub(o.stdout, result)
	case o.tabular:
	case o.format == "text":
		return o.text.Run(o.stdout, result)
	case o.format == "markdown":
		return writeMarkdown(o.stdout, done)
	}
	return nil
}

func (o *output) finish(expectedRuns int) error {
	o.report.Interrupted = o.report.Interrupted || len(o.report.Runs) < expectedRuns
	o.report.WeighVariants()
	writeJSON := func(w io.Writer) error { return reports.JSON(w, o.report) }
	writeJUnit := func(w io.Writer) error { return reports.JUnit(w, o.report) }
	writeHTML := func(w io.Writer) error { return o.html.Write(w, o.report) }
	var err error
	save := func(name string, write func(io.Writer) error) {
		if o.dir != "" {
			err = cmp.Or(err, atomicfile.Write(filepath.Join(o.dir, name), write))
		}
	}
	if o.report.Shard != nil {
		save(timelinesFile, o.html.SaveDrawings)
		err = cmp.Or(err, o.sumShard())
	}
	save(htmlFile, writeHTML)
	save(junitFile, writeJUnit)
	save(resultFile, writeJSON)
	switch o.format {
	case "json":
		return cmp.Or(err, writeJSON(o.stdout))
	case "junit":
		return cmp.Or(err, writeJUnit(o.stdout))
	}
	w := bufio.NewWriter(o.stdout)
	if o.format == "markdown" {
		err = cmp.Or(err, reports.MarkdownTable(w, o.report))
	} else {
		err = cmp.Or(err, o.text.Table(w, o.report))
	}
	fmt.Fprintf(w, "%s (%.1fs)\n", o.report.Summary(), time.Since(o.started).Seconds())
	if o.report.Count(sim.Known) > 0 && !o.text.Verbose {
		fmt.Fprintln(w, `A known run shows a bug that its scenario expects. Add --strict to read what happened.`)
	}
	return cmp.Or(err, w.Flush())
}

func (o *output) warnOfOldFindings() {
	var own []string
	for _, r := range o.report.Runs {
		own = append(own, filepath.Base(r.File))
	}
	o.warnOfOld(findingsFolder, own)
}
