package workers

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Resolver returns the autoscaler that a job asks for.
type Resolver func(Job) (sim.Autoscaler, error)

// Serve returns at once unless this process is a worker. A worker runs jobs until its parent has
// gone, and then exits.
func Serve(resolve Resolver) {
	if os.Getenv(workerVariable) == "" {
		return
	}
	os.Unsetenv(workerVariable)
	keepPipesFromChildren()
	matchAll := func(_, _ string) (bool, error) { return true, nil }
	testing.Main(matchAll, []testing.InternalTest{{Name: "worker", F: func(t *testing.T) { serve(t, resolve) }}}, nil, nil)
}

func serve(t *testing.T, resolve Resolver) {
	ctx, cancel := context.WithCancel(context.Background())
	requests := make(chan request, 1)
	go func() {
		for decoder := json.NewDecoder(os.NewFile(requestsFD, "requests")); ; {
			var req request
			if decoder.Decode(&req) != nil {
				break
			}
			requests <- req
		}
		// The pipe closes however the parent ends. The run has a moment to clean up.
		cancel()
		close(requests)
		time.Sleep(grace / 2)
		os.Exit(1)
	}()

	// Most runs keep a few megabytes and make much garbage. This untouched block makes the collector
	// run less often for them, and changes little for large ones.
	defer runtime.KeepAlive(make([]byte, 32<<20))

	buffer := bufio.NewWriterSize(os.NewFile(messagesFD, "messages"), 64<<10)
	for req := range requests {
		s := &sender{buffer: buffer, encoder: json.NewEncoder(buffer), eager: req.Eager}
		result := runJob(ctx, t, req, resolve, s)
		s.send(message{Result: &result, Reached: cmp.Or(req.Job.Study.Lines, &source.Tally{}).Reached})
	}
}

func runJob(ctx context.Context, t *testing.T, req request, resolve Resolver, s *sender) sim.Result {
	job := req.Job
	underTest, err := resolve(job)
	if skip := (*autoscaler.Skip)(nil); errors.As(err, &skip) {
		return Unrun(job, sim.Skipped, skip.Reason)
	} else if err != nil {
		return harnessError(job, err.Error())
	}
	if req.Eager {
		underTest = autoscaler.Planner(overheard{autoscaler: underTest, sender: s}.plan)
	}
	opts := sim.Options{Strict: job.Strict, Catch: job.Catch, Patience: job.Patience}
	if req.Traced || req.Eager {
		opts.Trace = func(e sim.Event) {
			if job.wants(e) || req.Eager {
				s.send(message{Event: &e, Hashed: e.Hashed})
			}
		}
	}
	if job.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, job.Timeout, timedOut(job.Timeout))
		defer cancel()
	}
	return sim.Run(ctx, t, job.Scenario, autoscaler.Studied(underTest, job.Study), opts)
}

// overheard reports an autoscaler's identity and log directly. The engine takes log lines only once
// the autoscaler waits, which is too late for its last words.
type overheard struct {
	autoscaler sim.Autoscaler
	sender     *sender
	start      time.Time
}

func (o overheard) plan(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
	plan, err := autoscaler.PlanFor(o.autoscaler, sc)
	if err != nil {
		return nil, err
	}
	o.sender.send(message{Identity: new(sim.Identity(plan.Identity))})
	o.start, _ = wellknown.ParseStart(sc.Start) // The loader has checked it.
	if run := plan.Main; run != nil {
		plan.Main = func(ctx context.Context, env autoscaler.Env) error {
			env.Log = io.MultiWriter(env.Log, o)
			return run(ctx, env)
		}
	}
	return plan, nil
}

func (o overheard) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		o.sender.send(
			message{
				Said: &sim.Event{AtSeconds: time.Since(o.start).Seconds(), Kind: sim.EventLog, Text: strings.TrimSpace(line)},
			},
		)
	}
	return len(p), nil
}

// sender writes the messages of one job. A run that was given up on may still be tracing, so
// nothing is sent after the result.
type sender struct {
	mu          sync.Mutex
	buffer      *bufio.Writer
	encoder     *json.Encoder
	eager, done bool
}

func (s *sender) send(m message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.done {
		return
	}
	s.done = m.Result != nil
	err := s.encoder.Encode(m)
	if err == nil && (s.eager || s.done) {
		err = s.buffer.Flush()
	}
	if err != nil {
		panic("could not answer the parent process: " + err.Error())
	}
}
