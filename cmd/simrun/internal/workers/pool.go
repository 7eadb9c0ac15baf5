// Package workers runs scenarios in worker processes: this program, started again. A worker gives a
// run the *testing.T that a synctest bubble needs, and contains whatever the code under test does
// to its process.
package workers

import (
	"context"
	"errors"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Job is one run. The scenario holds its seed, and its autoscaler's kind, flags and defects.
type Job struct {
	Scenario *scenarios.Scenario
	// Binaries, if there are any, run as the scenario's programs.
	Binaries []Binary
	// Strict, Catch and Patience are those of sim.Options.
	Strict   bool
	Catch    string
	Patience time.Duration
	// Timeout is the most wall time that the run may take. Zero is no limit.
	Timeout time.Duration

	// Study is what a search asks of the run. Its Lines are filled in when Run returns.
	Study autoscaler.Study

	// Trace, if set, is given each event, on the goroutine that called Run.
	Trace func(sim.Event) `json:"-"`
	// HashedOnly keeps from Trace the events that the trace hash does not cover.
	HashedOnly bool
	// Terse keeps from it those of the log and of housekeeping.
	Terse bool
}

func (j Job) wants(e sim.Event) bool {
	return e.Hashed || !j.HashedOnly && (!j.Terse || e.Kind != sim.EventLog && e.Kind != sim.EventWrite)
}

// Binary is a program's executable. Name is empty if it goes by its kind.
type Binary struct{ Name, Path, Version string }

// Pool is a set of workers, each started when it is first needed and then reused.
type Pool struct {
	// idle holds a nil for each worker that is not running.
	idle chan *worker
}

// New returns a pool that runs up to size jobs at once. The program must call Serve at its start.
func New(size int) *Pool {
	p := &Pool{idle: make(chan *worker, size)}
	for range size {
		p.idle <- nil
	}
	return p
}

// Close waits for the running jobs and ends the workers.
func (p *Pool) Close() {
	for range cap(p.idle) {
		(<-p.idle).stop()
	}
}

// Run waits for a free worker and runs the job there. Whatever goes wrong is in the result. It may
// be called from many goroutines.
func (p *Pool) Run(ctx context.Context, job Job) sim.Result {
	var w *worker
	select {
	case w = <-p.idle:
	case <-ctx.Done():
		return harnessError(job, "interrupted")
	}
	defer func() { p.idle <- w }()

	started := time.Now()
	delivered := 0
	result, err := attempt(ctx, &w, job, false, func(m message) {
		if m.Event != nil {
			delivered++
			job.Trace(m.event())
		}
	})
	if first := (*death)(nil); errors.As(err, &first) {
		result, err = inquest(ctx, &w, job, first, delivered)
	}
	if err != nil {
		result = harnessError(job, err.Error())
	}
	if result.WallSeconds == 0 {
		result.WallSeconds = time.Since(started).Seconds()
	}
	return result
}

// attempt runs the job once, and leaves in *w a worker that is fit for another job, or nil.
func attempt(
	ctx context.Context,
	w **worker,
	job Job,
	eager bool,
	observe func(message),
) (result sim.Result, err error) {
	if ctx.Err() != nil {
		return result, errors.New("interrupted")
	}
	if *w == nil {
		*w, err = startWorker()
		if err != nil {
			return result, err
		}
	}
	result, err = (*w).run(ctx, request{Job: job, Traced: job.Trace != nil, Eager: eager}, observe)
	// A run that was stuck or cut short may have left goroutines behind.
	if err != nil || result.Stacks != "" || result.Status == sim.Error || ctx.Err() != nil {
		(*w).stop()
		*w = nil
	}
	return result, err
}

// Unrun returns the result of a job that gave none of its own.
func Unrun(job Job, status sim.Status, reason string) sim.Result {
	sc, version := job.Scenario, ""
	if len(job.Binaries) == 1 {
		version = job.Binaries[0].Version
	}
	return sim.Result{
		Name:        sc.Name,
		Description: sc.Description,
		File:        sc.File,
		Line:        sc.Line,
		Seed:        sc.Seed,
		Status:      status,
		Reason:      reason,
		Autoscaler: sim.Identity{
			Kind:    sc.Autoscaler.Kind,
			Version: version,
			Args:    kept.SettingsOf(sc).Args(sc.Autoscaler.Args),
			Defects: sc.Autoscaler.Defects,
		},
	}
}

func harnessError(job Job, reason string) sim.Result { return Unrun(job, sim.Error, reason) }
