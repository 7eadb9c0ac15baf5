//go:build linux && (amd64 || arm64)

package tracee

import (
	"errors"
	"fmt"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// wait waits for one thread, never for any child: the caller's process may have others.
func wait(id int) (status unix.WaitStatus, err error) {
	if id <= 0 {
		return 0, fmt.Errorf("%d is no thread", id)
	}
	for {
		_, err = unix.Wait4(id, &status, unix.WALL, nil)
		if !errors.Is(err, unix.EINTR) {
			return status, err
		}
	}
}

// A waiter makes the many short waits cheap. Told of a blocking call, our own runtime hands the
// processor to another thread and watches closely for the next, which costs more than the call.
// So a waiter does not tell it, and has a timer break off a wait that turns out to be long.
type waiter struct {
	timer int32
	armed bool
}

const (
	// tickSignal is a real-time signal, which Go ignores unless it is asked for.
	tickSignal = unix.Signal(63)
	tickEvery  = 10 * time.Millisecond
)

// arm starts the timer on the calling thread. Without one, waits are only slower.
func (w *waiter) arm() {
	if !prepareSignals() {
		return
	}
	const toThread = 4
	event := struct {
		_                      uint64
		signal, notify, thread int32
		_                      [44]byte
	}{signal: int32(tickSignal), notify: toThread, thread: int32(unix.Gettid())}
	if _, _, errno := unix.RawSyscall(
		unix.SYS_TIMER_CREATE,
		unix.CLOCK_MONOTONIC,
		uintptr(unsafe.Pointer(&event)),
		uintptr(unsafe.Pointer(&w.timer)),
	); errno != 0 {
		return
	}
	w.armed = true
	every := unix.NsecToTimespec(int64(tickEvery))
	period := unix.ItimerSpec{Interval: every, Value: every}
	if _, _, errno := unix.RawSyscall6(
		unix.SYS_TIMER_SETTIME,
		uintptr(w.timer),
		0,
		uintptr(unsafe.Pointer(&period)),
		0,
		0,
		0,
	); errno != 0 {
		w.disarm()
	}
}

func (w *waiter) disarm() {
	if w.armed {
		w.armed = false
		_, _, _ = unix.RawSyscall(unix.SYS_TIMER_DELETE, uintptr(w.timer), 0, 0)
	}
}

func (w *waiter) wait(id int) (unix.WaitStatus, error) {
	// The first tick may come at once, so only a second shows that the wait is long.
	for ticks := 0; w.armed && id > 0 && ticks < 2; ticks++ {
		var status unix.WaitStatus
		if _, _, errno := unix.RawSyscall6(
			unix.SYS_WAIT4,
			uintptr(id),
			uintptr(unsafe.Pointer(&status)),
			unix.WALL,
			0,
			0,
			0,
		); errno == 0 {
			return status, nil
		}
	}
	return wait(id)
}

// prepareSignals reports whether a tick will break off a wait.
var prepareSignals = sync.OnceValue(func() bool {
	const noChildStop, restart = 0x1, 0x10000000
	// Each stop of a child would wake a second thread with a SIGCHLD. An exit still sends one.
	changeSignalFlags(unix.SIGCHLD, noChildStop, 0)
	var blocked unix.Sigset_t
	return unix.PthreadSigmask(unix.SIG_BLOCK, nil, &blocked) == nil && blocked.Val[0]&(1<<(tickSignal-1)) == 0 &&
		changeSignalFlags(tickSignal, 0, restart)
})

// changeSignalFlags leaves alone a signal that nothing catches.
func changeSignalFlags(signal unix.Signal, set, unset uint64) bool {
	const ignored, maskSize = 1, 8
	var action struct{ handler, flags, restorer, mask uint64 }
	_, _, errno := unix.RawSyscall6(
		unix.SYS_RT_SIGACTION,
		uintptr(signal),
		0,
		uintptr(unsafe.Pointer(&action)),
		maskSize,
		0,
		0,
	)
	if errno != 0 || action.handler <= ignored {
		return false
	}
	action.flags = action.flags&^unset | set
	_, _, errno = unix.RawSyscall6(
		unix.SYS_RT_SIGACTION,
		uintptr(signal),
		uintptr(unsafe.Pointer(&action)),
		0,
		maskSize,
		0,
		0,
	)
	return errno == 0
}
