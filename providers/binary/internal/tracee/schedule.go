//go:build linux && (amd64 || arm64)

package tracee

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"time"

	"golang.org/x/sys/unix"
)

// never is the deadline of a wait without one.
const never = time.Duration(math.MaxInt64)

type waitKind int

const (
	running waitKind = iota
	sleeping
	onFutex
	onEpoll
)

// condition is what a thread waits for.
type condition struct {
	kind     waitKind
	deadline time.Duration
	futex    uint64
}

func (p *Process) block(t *thread, c condition) {
	t.wait = c
	p.waiting = append(p.waiting, t)
}

// release makes ready the waiting threads that chosen picks.
func (p *Process) release(chosen func(*thread) bool) {
	still := p.waiting[:0]
	for _, t := range p.waiting {
		if chosen(t) {
			t.wait = condition{}
			p.ready = append(p.ready, t)
		} else {
			still = append(still, t)
		}
	}
	p.waiting = still
}

// idle reports whether Go's runtime has nothing to run, and waits for a timer or the network.
func (p *Process) idle() bool {
	for _, t := range p.waiting {
		if t.wait.kind == onEpoll {
			return true
		}
	}
	return false
}

// monitorIsSpare reports whether the runtime's monitor thread may oversleep. It would wake with
// every timer, find no work, and more than double the stops. It is needed only to take the processor
// from a goroutine that blocks in a system call, and then no thread is ready or polling.
func (p *Process) monitorIsSpare() bool { return p.Ready() || p.idle() }

func (p *Process) deadline(t *thread, spare bool) time.Duration {
	if t == p.monitor && spare && t.wait.kind == sleeping {
		return never
	}
	return t.wait.deadline
}

// Next returns the earliest deadline of any thread, which may be past.
func (p *Process) Next() time.Duration {
	next, spare := never, p.monitorIsSpare()
	for _, t := range p.waiting {
		next = min(next, p.deadline(t, spare))
	}
	return next
}

// Advance moves the clock on to now, unless it is there already, and ends the waits that are due.
func (p *Process) Advance(now time.Duration) {
	now = max(now, p.Now())
	p.setNow(now)
	spare := p.monitorIsSpare()
	p.release(func(t *thread) bool {
		if p.deadline(t, spare) > now {
			return false
		}
		if t.wait.kind == onFutex {
			t.fail(unix.ETIMEDOUT)
		} else {
			t.answer(0)
		}
		return true
	})
}

// Ready reports whether a thread can run.
func (p *Process) Ready() bool { return len(p.ready) > 0 }

// Poll ends the wait of a thread whose descriptors have become ready.
func (p *Process) Poll() {
	if !p.idle() {
		return
	}
	descriptors := [1]unix.PollFd{{Fd: int32(p.epoll), Events: unix.POLLIN}}
	n, err := unix.Poll(descriptors[:], 0)
	for errors.Is(err, unix.EINTR) {
		n, err = unix.Poll(descriptors[:], 0)
	}
	if n <= 0 {
		return
	}
	p.release(func(t *thread) bool {
		if t.wait.kind != onEpoll {
			return false
		}
		// It makes its call after all, with no timeout: a thread ahead of it may take the events.
		t.setArg(3, 0)
		return true
	})
}

func (p *Process) allowReadings(n int64) {
	binary.NativeEndian.PutUint64(p.shared[readingsAt:], uint64(n))
}

// rest records that the program has nothing to do.
func (p *Process) rest() { p.allowReadings(cmp.Or(p.config.Pace.Free, math.MaxInt64)) }

// pace holds a thread that has used up the readings of the clock, and returns the time that it reads. It spares
// the monitor, which may oversleep.
func (p *Process) pace(t *thread) time.Duration {
	if left := int64(binary.NativeEndian.Uint64(p.shared[readingsAt:])); left >= 0 || t == p.monitor {
		return p.Now()
	}
	p.allowReadings(p.config.Pace.Every)
	p.block(t, condition{kind: sleeping, deadline: p.Now() + p.config.Pace.Pause})
	return t.wait.deadline
}
