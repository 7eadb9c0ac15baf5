package inprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/driver"
)

// life is one start of an in-process autoscaler, until it ends or is killed.
type life struct {
	bubble *bubble
	ctx    context.Context
	cancel context.CancelCauseFunc
	calls  chan autoscaler.Call
	done   chan struct{}
}

var errLifeOver = errors.New("connection refused: this autoscaler has been stopped")

func newLife(b *bubble) *life {
	l := &life{bubble: b, calls: make(chan autoscaler.Call, 1), done: make(chan struct{})}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	return l
}

func (l *life) end() { l.cancel(errLifeOver) }

func (l *life) returned() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

func (l *life) run() {
	exit := driver.Exit{Message: "its main function returned"}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case driver.Exit: // Main has passed on the end of a goroutine of its own.
			exit = cause
		default:
			exit = driver.Exit{Crash: true, Message: fmt.Sprint("panic: ", cause), Stack: string(debug.Stack())}
		}
		l.post(func() {
			l.bubble.Kill()
			l.bubble.engine.Host(0).Exited(exit)
		})
		close(l.done)
	}()
	env := autoscaler.Env{Transport: l, DialContext: l.dial, Log: io.Discard, Calls: l.calls}
	if l.bubble.logs {
		env.Log = l
	}
	if err := l.bubble.plan.Main(l.ctx, env); err != nil {
		exit.Message = strings.Join(strings.Fields(err.Error()), " ")
	}
}

// post has the driver do something with the engine, unless this life is over by then.
func (l *life) post(deliver func()) { l.bubble.inbox.put(message{life: l, deliver: deliver}) }

// Write takes the autoscaler's log.
func (l *life) Write(p []byte) (int, error) {
	for line := range strings.Lines(string(p)) {
		l.log(line)
	}
	return len(p), nil
}

func (l *life) log(line string) {
	if l.bubble.logs {
		l.post(func() { l.bubble.engine.Host(0).Log(strings.TrimRight(line, "\r\n")) })
	}
}

func (l *life) offer(call autoscaler.Call) {
	e := l.bubble.engine
	call.Do = func(do func() error) {
		l.post(e.BeginCall)
		err := do()
		l.post(func() { e.EndCall(err) })
	}
	l.calls <- call
}

// inbox carries what the autoscaler's goroutines do to the driver.
type inbox struct {
	mu       sync.Mutex
	messages []message
	wake     chan struct{}
}

type message struct {
	life *life
	// request is set if it is one.
	request *driver.Request
	deliver func()
}

func (in *inbox) put(m message) {
	in.mu.Lock()
	in.messages = append(in.messages, m)
	in.mu.Unlock()
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// take returns the messages with the requests last, in an order that goroutines' timing cannot change.
func (in *inbox) take() []message {
	in.mu.Lock()
	messages := in.messages
	in.messages = nil
	in.mu.Unlock()
	select {
	case <-in.wake:
	default:
	}
	slices.SortStableFunc(messages, func(a, b message) int {
		x, y := a.request, b.request
		switch {
		case x == nil && y == nil:
			return 0
		case x == nil:
			return -1
		case y == nil:
			return +1
		}
		return cmp.Or(
			cmp.Compare(x.URL.Host, y.URL.Host),
			cmp.Compare(x.URL.Path, y.URL.Path),
			cmp.Compare(x.Method, y.Method),
			cmp.Compare(x.URL.RawQuery, y.URL.RawQuery),
			slices.Compare(x.Body, y.Body),
		)
	})
	return messages
}
