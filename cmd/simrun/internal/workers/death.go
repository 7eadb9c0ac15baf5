package workers

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/sim"
)

// death is the end of a worker in the middle of a job.
type death struct {
	state  *os.ProcessState
	output string
}

var (
	crashLine = regexp.MustCompile(`(?m)^(panic: |fatal error: ).*`)
	// ownFrame matches a call in this module, and harnessFrame one that is not an autoscaler's.
	ownFrame     = regexp.MustCompile(`(?m)^(created by )?(main\.|github\.com/simrun/simrun/).*`)
	harnessFrame = regexp.MustCompile(`simrun/(sim\.|scenarios\.|internal/|providers/binary)`)
)

// stack returns the runtime's report of a crash, up to the end of the goroutine that caused it.
func (d *death) stack() string {
	at := crashLine.FindStringIndex(d.output)
	if at == nil {
		return ""
	}
	report := d.output[at[0]:]
	if head, rest, ok := strings.Cut(report, "\ngoroutine "); ok {
		goroutine, _, _ := strings.Cut(rest, "\n\n")
		report = head + "\ngoroutine " + goroutine
	}
	return strings.TrimSpace(report)
}

func (d *death) Error() string {
	if line := crashLine.FindString(d.output); line != "" {
		return line
	}
	output := strings.TrimSpace(d.output)
	if last := output[strings.LastIndexByte(output, '\n')+1:]; last != "" {
		return d.state.String() + ": " + last
	}
	return d.state.String()
}

// byAutoscaler reports whether the code under test ended the process, rather than the harness or
// the operating system.
func (d *death) byAutoscaler() bool {
	if stack := d.stack(); stack != "" {
		return !strings.Contains(d.Error(), "out of memory") && !harnessFrame.MatchString(ownFrame.FindString(stack))
	}
	return d.state.Exited() && !strings.Contains(d.output, "--- FAIL: worker")
}

// inquest runs a job whose worker died again, in a new one that reports each event at once. That
// gives the story up to the death, and shows that no earlier run was the cause. The job's Trace has
// already had its first few events.
func inquest(ctx context.Context, w **worker, job Job, first *death, delivered int) (sim.Result, error) {
	if len(job.Binaries) > 0 || !first.byAutoscaler() {
		return first.harnessError(job, "the worker process died: "), nil
	}
	witness := witness{result: Unrun(job, sim.Failed, "")}
	hash := sha256.New()
	trace := func(e sim.Event) {
		if e.Hashed {
			fmt.Fprintln(hash, e.AtSeconds, e.Text)
		}
		if job.Trace != nil && job.wants(e) {
			delivered--
			if delivered < 0 {
				job.Trace(e)
			}
		}
	}
	_, err := attempt(ctx, w, job, true, func(m message) {
		switch {
		case m.Identity != nil:
			witness.result.Autoscaler, witness.started = *m.Identity, true
		case m.Said != nil:
			witness.lastWords = append(witness.lastWords, *m.Said)
		default:
			witness.see(m.event())
			trace(m.event())
		}
	})
	var second *death
	switch {
	case err == nil:
		return first.harnessError(job, "the worker process died, but not when the run was repeated: "), nil
	case !errors.As(err, &second):
		return sim.Result{}, err
	case !witness.started || !second.byAutoscaler():
		return second.harnessError(job, "the worker process died: "), nil
	}
	for _, e := range witness.lastWords {
		trace(e)
	}
	result := witness.verdict(second)
	result.Decide(job.Scenario, sim.Options{Strict: job.Strict, Catch: job.Catch})
	result.TraceHash = fmt.Sprintf("%x", hash.Sum(nil)[:8])
	return result, nil
}

func (d *death) harnessError(job Job, prefix string) sim.Result {
	result := harnessError(job, prefix+d.Error())
	result.Stacks = d.output
	return result
}

// witness builds the result of a run that cannot give its own.
type witness struct {
	result  sim.Result
	started bool
	cut     int
	// lastWords are the lines of its log that the engine has not yet traced.
	lastWords []sim.Event
}

// storyEnds is how many events are kept at each end of a long story.
const storyEnds = 100

func (w *witness) see(e sim.Event) {
	w.result.VirtualSeconds = e.AtSeconds
	switch e.Kind {
	case sim.EventRead, sim.EventPod:
	case sim.EventLog:
		w.lastWords = nil
	default:
		w.result.Story = append(w.result.Story, e)
		if len(w.result.Story) > 2*storyEnds {
			w.result.Story = slices.Delete(w.result.Story, storyEnds, storyEnds+1)
			w.cut++
		}
	}
}

func (w *witness) verdict(d *death) sim.Result {
	const invariant = "no-crash"
	r := w.result
	if w.cut > 0 {
		gap := sim.Event{
			AtSeconds: r.Story[storyEnds].AtSeconds,
			Kind:      sim.EventGap,
			Text:      fmt.Sprintf("%d events left out", w.cut+1),
		}
		r.Story[storyEnds] = gap
	}
	for _, e := range w.lastWords[max(0, len(w.lastWords)-5):] {
		r.Story, r.VirtualSeconds = append(r.Story, e), max(r.VirtualSeconds, e.AtSeconds)
	}
	message := "it ended its process, at this time or later: " + d.Error()
	r.Violations = []sim.Violation{{Invariant: invariant, AtSeconds: r.VirtualSeconds, Message: message, Stack: d.stack()}}
	program := source.InProcess()
	for _, f := range program.Own(source.Parse(d.stack())) {
		caller := sim.Caller{Function: f.Function, File: f.File, Line: f.Line, Link: program.Link(f, r.Autoscaler.Version)}
		r.Violations[0].Callers = append(r.Violations[0].Callers, caller)
	}
	r.Invariants = []sim.InvariantState{{Name: invariant, State: sim.Violated}}
	r.Story = append(
		r.Story,
		sim.Event{AtSeconds: r.VirtualSeconds, Kind: sim.EventViolation, Text: invariant + ": " + message},
	)
	return r
}
