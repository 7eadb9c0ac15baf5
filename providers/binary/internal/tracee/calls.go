//go:build linux && (amd64 || arm64)

package tracee

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

const (
	futexWait       = 0
	futexWake       = 1
	futexWaitBitset = 9
	futexWakeBitset = 10
	futexOpMask     = 0x7f

	// monitorNap is the first sleep of the runtime's monitor thread, by which it is known.
	monitorNap = 20 * time.Microsecond
)

func (t *thread) arg(i int) uint64 { return *t.regs.slot(i) }

func (t *thread) setArg(i int, value uint64) {
	*t.regs.slot(i) = value
	t.changed = true
}

// answer gives the call's result in the kernel's place.
func (t *thread) answer(result int64) {
	t.regs.skip(result)
	t.changed = true
}

func (t *thread) fail(errno unix.Errno) { t.answer(-int64(errno)) }

// serve answers, changes or blocks the call at which the filter stopped a thread.
func (p *Process) serve(t *thread) error {
	err := p.dispatch(t)
	if errors.Is(err, errBadAddress) {
		t.fail(unix.EFAULT)
		return nil
	}
	return err
}

func (p *Process) dispatch(t *thread) error {
	switch t.regs.call() {
	case unix.SYS_FUTEX:
		return p.futex(t)
	case unix.SYS_NANOSLEEP:
		return p.sleep(t, t.arg(0), false)
	case unix.SYS_CLOCK_NANOSLEEP:
		return p.sleep(t, t.arg(2), t.arg(1)&unix.TIMER_ABSTIME != 0)
	case unix.SYS_SCHED_YIELD:
		p.block(t, condition{kind: sleeping, deadline: p.Now() + time.Microsecond})
	case unix.SYS_CLOCK_GETTIME:
		p.setNow(p.Now() + clockStep)
		now := p.epoch + int64(p.pace(t))
		t.answer(0)
		return p.write(
			t.arg(1),
			binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, uint64(now/1e9)), uint64(now%1e9)),
		)
	case unix.SYS_GETRANDOM:
		size := min(t.arg(1), 1<<20)
		t.answer(int64(size))
		return p.writeRandom(t.arg(0), size)
	case unix.SYS_SCHED_GETAFFINITY:
		// One processor, whatever the machine has.
		t.answer(8)
		return p.write(t.arg(2), binary.NativeEndian.AppendUint64(nil, 1))
	case unix.SYS_EPOLL_CREATE1:
		if p.polling {
			return errors.New(
				"the program wants a second epoll instance, and only the one of Go's runtime can wait on the virtual clock",
			)
		}
		p.polling = true
		t.answer(epollFD)
	case unix.SYS_EXIT:
		t.leaving = true
	case unix.SYS_SOCKET:
		socket(t)
	case unix.SYS_CONNECT:
		return p.connect(t)
	case unix.SYS_BIND:
		return p.bind(t)
	case unix.SYS_LISTEN:
		if !p.isListener(t) {
			t.answer(0)
		}
	case unix.SYS_ACCEPT4:
		return p.accept(t)
	case unix.SYS_READLINKAT:
		return p.readLink(t)
	case unix.SYS_GETCWD:
		return p.workingDir(t)
	case unix.SYS_OPENAT, unix.SYS_NEWFSTATAT:
		p.followMount(t)
	case unix.SYS_UNAME:
		return p.systemName(t)
	case unix.SYS_GETSOCKNAME:
		return p.socketName(t, firstLocalPort+uint16(t.arg(0)))
	case unix.SYS_GETPEERNAME:
		return p.socketName(t, p.config.Harness.Port())
	default:
		p.epollWait(t)
	}
	return nil
}

func (p *Process) epollWait(t *thread) {
	p.rest()
	c := condition{kind: onEpoll, deadline: never}
	if timeout := int32(t.arg(3)); timeout > 0 {
		// Go rounds its timeout down to milliseconds. One more spares a second wait for the rest.
		c.deadline = p.Now() + (time.Duration(timeout)+1)*time.Millisecond
	}
	p.block(t, c)
}

func (p *Process) sleep(t *thread, timespec uint64, absolute bool) error {
	deadline, err := p.readDeadline(timespec, absolute)
	if err != nil {
		return err
	}
	if p.monitor == nil && deadline-p.Now() == monitorNap {
		p.monitor = t
	}
	p.block(t, condition{kind: sleeping, deadline: deadline})
	return nil
}

func (p *Process) futex(t *thread) error {
	address, value := t.arg(0), uint32(t.arg(2))
	switch op := t.arg(1) & futexOpMask; op {
	case futexWake, futexWakeBitset:
		var woken uint32
		p.release(func(other *thread) bool {
			if other.wait.kind != onFutex || other.wait.futex != address || woken == value {
				return false
			}
			other.answer(0)
			woken++
			return true
		})
		t.answer(int64(woken))
	case futexWait, futexWaitBitset:
		var word [4]byte
		if err := p.read(address, word[:]); err != nil {
			return err
		}
		if binary.NativeEndian.Uint32(word[:]) != value {
			t.fail(unix.EAGAIN)
			return nil
		}
		deadline, err := p.readDeadline(t.arg(3), op == futexWaitBitset)
		if err != nil {
			return err
		}
		p.block(t, condition{kind: onFutex, futex: address, deadline: deadline})
	default:
		return fmt.Errorf("the program uses futex operation %d, which the virtual clock lacks", op)
	}
	return nil
}

func (p *Process) readDeadline(address uint64, absolute bool) (time.Duration, error) {
	if address == 0 {
		return never, nil
	}
	var timespec [16]byte
	if err := p.read(address, timespec[:]); err != nil {
		return 0, err
	}
	const centuriesAway = 1 << 32 // seconds; more would overflow
	seconds := binary.NativeEndian.Uint64(timespec[:])
	if seconds > centuriesAway {
		return never, nil
	}
	span := time.Duration(seconds)*time.Second + time.Duration(binary.NativeEndian.Uint64(timespec[8:]))
	if absolute {
		return span - time.Duration(p.epoch), nil
	}
	return p.Now() + span, nil
}
