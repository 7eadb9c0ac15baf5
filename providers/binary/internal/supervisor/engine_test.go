//go:build linux && (amd64 || arm64)

package supervisor_test

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/internal/wellknown"
)

// toyEngine serves /echo, /stream and /reset, and writes down what it is told.
type toyEngine struct {
	now, end time.Duration
	events   []event
	process  driver.Process

	lines     []string
	times     []time.Duration
	exits     []driver.Exit
	cancelled []time.Duration
	senders   []func() []source.Frame
}

type event struct {
	at time.Duration
	do func()
}

func (e *toyEngine) at(at time.Duration, do func()) {
	e.events = append(e.events, event{at, do})
	slices.SortStableFunc(e.events, func(a, b event) int { return int(a.at - b.at) })
}

func (e *toyEngine) Host(int) driver.Host { return e }

func (e *toyEngine) Attach(p driver.Process) {
	e.process = p
	e.at(0, p.Start)
}

func (e *toyEngine) Epoch() time.Time        { return wellknown.Earliest }
func (e *toyEngine) Now() time.Duration      { return e.now }
func (e *toyEngine) Done() bool              { return e.now >= e.end }
func (e *toyEngine) Exited(exit driver.Exit) { e.exits = append(e.exits, exit) }
func (e *toyEngine) SetVersion(string)       {}

func (e *toyEngine) Log(line string) {
	e.lines, e.times = append(e.lines, line), append(e.times, e.now)
}

func (e *toyEngine) Next() time.Duration {
	if len(e.events) == 0 {
		return e.end
	}
	return min(e.events[0].at, e.end)
}

func (e *toyEngine) Advance(to time.Duration) {
	if to < e.now || to > e.end {
		panic(fmt.Sprintf("advanced from %s to %s", e.now, to))
	}
	for len(e.events) > 0 && e.events[0].at <= to {
		next := e.events[0]
		e.events, e.now = e.events[1:], next.at
		next.do()
	}
	e.now = to
}

func (e *toyEngine) Submit(request *driver.Request, sink driver.Sink) func() {
	e.senders = append(e.senders, request.Sender)
	gone := false
	after := func(delay time.Duration, do func()) {
		e.at(e.now+delay, func() {
			if !gone {
				do()
			}
		})
	}
	switch request.URL.Path {
	case "/echo":
		after(
			time.Millisecond,
			func() { sink.Reply(http.StatusCreated, http.Header{"Asked": {request.URL.String()}}, request.Body) },
		)
	case "/reset":
		after(time.Millisecond, sink.Reset)
	case "/stream":
		after(0, func() { sink.Open(http.StatusOK, nil) })
		for i := 1; i <= 5; i++ {
			after(time.Duration(i)*time.Minute, func() { sink.Send(fmt.Appendln(nil, "minute", i)) })
		}
	}
	return func() { gone, e.cancelled = true, append(e.cancelled, e.now) }
}
