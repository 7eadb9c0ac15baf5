package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// outcome is a finished task.
type outcome struct {
	result sim.Result
	// scenario is nil for a result that was read from a file.
	scenario *scenarios.Scenario
	trace    *traceFiles
	lines    source.Tally
	// cut is set if an interrupt ended the run, which then says nothing.
	cut bool
	err error
}

// execute runs the tasks side by side, and gives them to out in order, so that the report does not
// depend on --jobs.
func (f *runFlags) execute(ctx context.Context, tasks []task, out *output) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	size := min(f.jobs, len(tasks))
	pool := workers.New(size)
	defer pool.Close()

	jobs := func(yield func(func() outcome) bool) {
		for _, t := range tasks {
			if !yield(func() outcome { return f.perform(ctx, pool, t) }) {
				return
			}
		}
	}
	bar := newProgress(out.stderr, len(tasks))
	defer bar.clear()
	bar.show("running", 0)
	var err error
	for o := range workers.InOrder(ctx, size, workers.Lookahead, jobs) {
		bar.clear()
		err = cmp.Or(err, o.err)
		if err == nil && !o.cut {
			err = out.add(o)
		}
		o.trace.discard()
		if err != nil {
			cancel()
		}
		bar.show("running", len(out.report.Runs))
	}
	return err
}

func (f *runFlags) perform(ctx context.Context, pool *workers.Pool, t task) outcome {
	sc, job := *t.job.Scenario, t.job
	sc.Seed = t.seed
	job.Scenario, job.Strict, job.Timeout, job.Patience = &sc, f.strict, f.timeout, f.patience
	o := outcome{scenario: &sc}
	if t.skip != "" {
		o.result = workers.Unrun(job, sim.Skipped, t.skip)
		o.result.Autoscaler.Kind = cmp.Or(f.programKind, sc.Autoscaler.Kind)
	} else {
		o.trace, o.err = f.newTraceFiles(t)
	}
	if t.skip == "" && o.err == nil {
		if o.trace != nil {
			job.Trace = o.trace.write
		}
		if f.code != nil && f.cover != "" {
			job.Study.Lines = &o.lines
		}
		o.result = f.runRepeatedly(ctx, pool, job)
		o.cut = ctx.Err() != nil && o.result.Status == sim.Error
		if !o.cut {
			o.err = o.trace.keep()
		}
	}
	o.result.Reproduce = f.replayCommand(t)
	if t.judge != nil {
		o.result = t.judge(o.result)
	}
	return o
}

// runRepeatedly returns the first result, as an error if a later run's trace differs from it.
func (f *runFlags) runRepeatedly(ctx context.Context, pool *workers.Pool, job workers.Job) sim.Result {
	var expected []string
	if trace := job.Trace; f.repeat > 1 {
		job.HashedOnly = trace == nil
		job.Trace = func(e sim.Event) {
			if trace != nil {
				trace(e)
			}
			if e.Hashed {
				expected = append(expected, exactLine(e))
			}
		}
	}
	first := pool.Run(ctx, job)
	for n := 2; n <= f.repeat && first.Status != sim.Error && first.Status != sim.Skipped; n++ {
		var actual []string
		job.Study.Lines = nil
		job.HashedOnly, job.Trace = true, func(e sim.Event) { actual = append(actual, exactLine(e)) }
		again := pool.Run(ctx, job)
		switch {
		case again.Status == sim.Error:
			again.Reason = fmt.Sprintf("in run %d of %d: %s", n, f.repeat, again.Reason)
			return again
		case again.TraceHash != first.TraceHash:
			first.Reason = fmt.Sprintf("run %d of %d has another trace than the first (%s, not %s)%s",
				n, f.repeat, again.TraceHash, first.TraceHash, firstDifference(expected, actual, n))
			first.Status = sim.Error
		case again.Status != first.Status:
			first.Reason = fmt.Sprintf("run %d of %d ended as %s, and the first as %s", n, f.repeat, again.Status, first.Status)
			first.Status = sim.Error
		}
	}
	return first
}

// exactLine keeps all of the event's time, as two traces may differ by less than a trace line shows.
func exactLine(e sim.Event) string {
	return fmt.Sprintf("%.9fs %s %s", e.AtSeconds, e.Kind, prose.Printable(e.Text))
}

func firstDifference(expected, actual []string, run int) string {
	if slices.Equal(expected, actual) {
		return ""
	}
	const end = "(the end of the trace)"
	expected, actual = append(slices.Clip(expected), end), append(slices.Clip(actual), end)
	i := 0
	for expected[i] == actual[i] {
		i++
	}
	return fmt.Sprintf("; they first differ at event %d:\nrun 1: %s\nrun %d: %s", i+1, expected[i], run, actual[i])
}
