package command

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/sim"
)

// What --out holds.
const (
	junitFile = "junit.xml"
	htmlFile  = "report.html"
	// resultFile comes last, so that its presence says that the command finished.
	resultFile = "result.json"
	// coverFile is an exploration's profile for go tool cover.
	coverFile = "cover.out"
	// explorationFile and timelinesFile are what a merge needs of a shard.
	explorationFile = "exploration.json"
	timelinesFile   = "timelines.json"
	// drillsFolder has each drill as a scenario, and remediedFile the cluster with its proved remedies.
	drillsFolder = "drills"
	remediedFile = "remedied.yaml"
	// runsFolder has the traces and logs, and findingsFolder a scenario for each finding.
	runsFolder     = "runs"
	findingsFolder = "findings"
)

// traceFiles take one run's events as they come, so that a long trace needs no memory. A nil one
// takes nothing.
type traceFiles struct {
	// trace, log and timeline are for --out.
	trace, log *atomicfile.File
	timeline   reports.Timeline
	// excerpts is for Markdown.
	excerpts   reports.LogExcerpts
	excerpting bool
	// spool has no name, and holds the trace for -v until the run's turn to be printed.
	spool       *os.File
	spoolBuffer *bufio.Writer
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

func (f *runFlags) newTraceFiles(t task) (_ *traceFiles, err error) {
	if f.out == "" && !f.verbose && f.format != "markdown" {
		return nil, nil
	}
	files := &traceFiles{excerpting: f.format == "markdown"}
	if f.out != "" {
		name := strings.Trim(unsafeInName.ReplaceAllString(t.job.Scenario.Name+" "+t.job.Catch, "-"), "-")
		base := filepath.Join(f.out, runsFolder, fmt.Sprintf("%04d-%.100s-seed%d", t.number, name, t.seed))
		files.trace, err = atomicfile.Create(base + ".trace")
		if err == nil {
			files.log, err = atomicfile.Create(base + ".log")
		}
	}
	if f.verbose && err == nil {
		files.spool, err = os.CreateTemp("", "simrun-trace-")
		if err == nil {
			files.spoolBuffer, err = bufio.NewWriter(files.spool), os.Remove(files.spool.Name())
		}
	}
	return files, err
}

// write leaves errors in the buffers, for keep to return.
func (t *traceFiles) write(e sim.Event) {
	line := reports.TraceLine(e) + "\n"
	if t.excerpting {
		t.excerpts.Add(e)
	}
	if t.spool != nil {
		_, _ = t.spoolBuffer.WriteString(line)
	}
	if t.trace != nil {
		t.timeline.Add(e)
		_, _ = t.trace.WriteString(line)
		if e.Kind == sim.EventLog {
			_, _ = t.log.WriteString(e.Text + "\n")
		}
	}
}

func (t *traceFiles) keep() error {
	if t == nil || t.trace == nil {
		return nil
	}
	return cmp.Or(t.trace.Keep(), t.log.Keep())
}

func (t *traceFiles) copyTo(w io.Writer) error {
	if err := t.spoolBuffer.Flush(); err != nil {
		return err
	}
	if _, err := t.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err := io.Copy(w, t.spool)
	return err
}

func (t *traceFiles) discard() {
	if t == nil {
		return
	}
	for _, p := range []*atomicfile.File{t.trace, t.log} {
		if p != nil {
			p.Discard()
		}
	}
	if t.spool != nil {
		t.spool.Close()
	}
}
