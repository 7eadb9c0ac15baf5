package workers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/simrun/simrun/sim"
)

// grace is how long a worker has to end a run that it was told to end.
const grace = 5 * time.Second

// worker is the parent's end of one worker process.
type worker struct {
	cmd                *exec.Cmd
	requests, messages *os.File
	decoder            *json.Decoder
	output             *output
	exited             chan struct{}
}

func startWorker() (*worker, error) {
	w, err := start()
	if err != nil {
		return nil, fmt.Errorf("could not start a worker process: %w", err)
	}
	return w, nil
}

func start() (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	messages, theirMessages, err := os.Pipe()
	if err != nil {
		requests.Close()
		return nil, err
	}
	defer theirMessages.Close()

	w := &worker{
		cmd: exec.Command(self), requests: requests, messages: messages,
		decoder: json.NewDecoder(messages), output: &output{}, exited: make(chan struct{}),
	}
	w.cmd.Env = environment()
	w.cmd.Stdout, w.cmd.Stderr = w.output, w.output
	w.cmd.WaitDelay = time.Second
	if err := startWithPipes(w.cmd, theirRequests, theirMessages); err != nil {
		requests.Close()
		messages.Close()
		return nil, err
	}
	go func() {
		_ = w.cmd.Wait() // ProcessState has the outcome.
		close(w.exited)
	}()
	return w, nil
}

// environment is built from nothing, so that no run sees the user's credentials, home or proxies.
func environment() []string {
	env := []string{workerVariable + "=1", "GOMAXPROCS=1", "GODEBUG=randseednop=0", "TZ=UTC"}
	for _, name := range []string{"TMPDIR", "GOGC", "GOMEMLIMIT", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// run returns a *death if the worker ended without a result.
func (w *worker) run(ctx context.Context, req request, observe func(message)) (sim.Result, error) {
	data, err := json.Marshal(req)
	if err != nil {
		return sim.Result{}, err
	}
	w.output.reset()
	defer context.AfterFunc(ctx, w.end)()
	var overdue atomic.Bool
	if req.Job.Timeout > 0 {
		// The worker keeps the timeout itself, unless it is too stuck to. SIGQUIT prints its stacks.
		defer time.AfterFunc(req.Job.Timeout+grace, func() {
			overdue.Store(true)
			_ = w.cmd.Process.Signal(syscall.SIGQUIT)
			w.end()
		}).Stop()
	}

	_, err = w.requests.Write(data)
	for err == nil {
		var m message
		err = w.decoder.Decode(&m)
		if err == nil && m.Result != nil {
			if lines := req.Job.Study.Lines; lines != nil {
				lines.Reached = m.Reached
			}
			return *m.Result, nil
		} else if err == nil {
			observe(m)
		}
	}
	w.stop()
	switch {
	case ctx.Err() != nil:
		return sim.Result{}, errors.New("interrupted")
	case overdue.Load():
		result := harnessError(req.Job, timedOut(req.Job.Timeout).Error())
		result.Stacks = w.output.String()
		return result, nil
	}
	return sim.Result{}, &death{state: w.cmd.ProcessState, output: w.output.String()}
}

func timedOut(limit time.Duration) error {
	return fmt.Errorf("the run passed its timeout of %s of wall time", limit)
}

// end makes the process exit, by force if closing its requests does not.
func (w *worker) end() {
	w.requests.Close()
	select {
	case <-w.exited:
	case <-time.After(grace):
		_ = w.cmd.Process.Kill()
		<-w.exited
	}
}

func (w *worker) stop() {
	if w != nil {
		w.end()
		w.messages.Close()
	}
}

// output keeps the end of what a worker prints.
type output struct {
	mu   sync.Mutex
	data []byte
}

func (o *output) Write(p []byte) (int, error) {
	const kept = 1 << 20
	o.mu.Lock()
	defer o.mu.Unlock()
	o.data = append(o.data, p...)
	if len(o.data) > 2*kept {
		o.data = o.data[:copy(o.data, o.data[len(o.data)-kept:])]
	}
	return len(p), nil
}

func (o *output) reset() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.data = o.data[:0]
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.data)
}
