// Package driver is the boundary between the passive engine and what turns it: a synctest bubble
// for in-process autoscalers, or a process supervisor for binaries. Every method here is called
// from one goroutine and none blocks. Times count from the engine's Epoch.
package driver

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/simrun/simrun/internal/source"
)

// Request is a whole HTTP request. URL has its scheme and host.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	// Sender returns the stack that sent it. It is nil if that is not known.
	Sender func() []source.Frame
}

// Sink takes the answer to one request: Reply once, or Open, any number of Sends and Close.
// Reset may come in place of any of these. A sink must not call the engine, nor change what it is given.
type Sink interface {
	Reply(status int, header http.Header, body []byte)
	Open(status int, header http.Header)
	Send(chunk []byte)
	Close()
	// Reset breaks the connection.
	Reset()
}

// Exit is how the autoscaler ended of its own accord.
type Exit struct {
	// Crash is set for a panic or death by a signal.
	Crash bool
	// Message is one line, such as "exit status 1: could not find node group".
	Message string
	Stack   string
}

// Process is the autoscaler as the engine sees it. The engine calls it from within Advance, so it
// must not call the engine back.
type Process interface {
	// Start starts the autoscaler with empty memory.
	Start()
	// Kill ends it at once. The engine has dropped its open requests, and expects no Exited.
	Kill()
}

// Probed is a Process that has a liveness probe.
type Probed interface {
	// Probe sends the probe's request.
	Probe()
	// ProbeFailure gives up on the last request, and says how it failed, or returns "".
	ProbeFailure() string
}

// Engine is one run.
type Engine interface {
	// Host returns that of one copy of a program. They count from 0, in the order of the scenario.
	Host(client int) Host
	// Epoch is the calendar time of time 0.
	Epoch() time.Time
	Now() time.Duration
	// Next returns when the next event is due. It is never later than the end of the run.
	Next() time.Duration
	// Advance runs the events that are due up to and at t, which is not before Now.
	Advance(t time.Duration)
	// Done reports whether the run has reached its end or the harness has failed.
	Done() bool
}

// Host is the engine as one process sees it.
type Host interface {
	// Attach must come before the first Advance, from which on the engine starts the process.
	Attach(Process)
	// Submit takes a request at Now. The sink hears nothing before the next Advance. Cancel tells
	// that the client has gone, after which the sink is not used.
	Submit(*Request, Sink) (cancel func())
	// Log takes one line of the autoscaler's own log.
	Log(line string)
	// Exited reports the autoscaler's end. The engine drops its open requests and restarts it.
	Exited(Exit)
	// Panicked reports a panic that the autoscaler has survived.
	Panicked(Exit)
	// SetVersion reports the autoscaler's version, where only running it could tell.
	SetVersion(version string)
}

// Driver turns an engine until it is Done. An error is a failure of the harness.
type Driver func(ctx context.Context, engine Engine, opts Options) error

// Options adjust one run of a Driver. None of them changes what happens in it.
type Options struct {
	// Patience is how long virtual time may stand still, in wall time, or 0 for the driver's default.
	Patience time.Duration
	// Callers has each Request know its Sender, at some cost.
	Callers bool
	// Lines, if set, is told which lines of the autoscaler's own code run.
	Lines *source.Tally
}
