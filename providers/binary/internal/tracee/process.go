//go:build linux && (amd64 || arm64)

package tracee

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Process is one life of the program.
type Process struct {
	config Config
	epoch  int64
	shared []byte
	memory *os.File
	epoll  int
	waiter waiter
	// polling is set once the program has taken its epoll instance.
	polling bool
	// listeners holds the descriptor of each port that really listens.
	listeners map[uint16]int32

	threads []*thread
	// ready and waiting keep the order of arrival, which is what makes the schedule repeat.
	ready, waiting []*thread
	monitor        *thread

	breakpoints map[uint64]breakpoint

	ended  bool
	status unix.WaitStatus

	// mu keeps Interrupt from signalling a pid that has been reaped, and may be another's by now.
	mu  sync.Mutex
	pid int
}

type thread struct {
	id   int
	regs registers
	// changed is set if regs must be written back before the thread goes on.
	changed bool
	// leaving is set once it has asked to end, as opposed to ending the process.
	leaving bool
	wait    condition
	// steppedOver is the breakpoint that is lifted while the thread runs that one instruction, or 0.
	steppedOver uint64
}

// Now reads the program's clock.
func (p *Process) Now() time.Duration {
	return time.Duration(int64(binary.NativeEndian.Uint64(p.shared[clockAt:])) - p.epoch)
}

func (p *Process) setNow(now time.Duration) {
	binary.NativeEndian.PutUint64(p.shared[clockAt:], uint64(p.epoch+int64(now)))
}

// Ended reports whether the program has ended, and how.
func (p *Process) Ended() (unix.WaitStatus, bool) { return p.status, p.ended }

// Run runs the threads that are ready, in turn, until each waits or the program ends.
func (p *Process) Run() error {
	for len(p.ready) > 0 && !p.ended {
		t := p.ready[0]
		p.ready = slices.Delete(p.ready, 0, 1)
		if err := p.runThread(t); errors.Is(err, unix.ESRCH) {
			// Only a kill takes a stopped thread from its tracer.
			p.ended, p.status = true, unix.WaitStatus(unix.SIGKILL)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *Process) runThread(t *thread) error {
	var signal unix.Signal
	for {
		if t.changed {
			t.changed = false
			if err := t.regs.store(t.id); err != nil {
				return err
			}
		}
		request := uintptr(unix.PTRACE_CONT)
		if t.steppedOver != 0 {
			request = unix.PTRACE_SINGLESTEP
		}
		if _, _, errno := unix.RawSyscall6(
			unix.SYS_PTRACE,
			request,
			uintptr(t.id),
			0,
			uintptr(signal),
			0,
			0,
		); errno != 0 {
			return errno
		}
		status, err := p.waiter.wait(t.id)
		if err != nil {
			return err
		}
		signal = 0
		switch {
		case !status.Stopped() && t.leaving:
			p.threads = slices.DeleteFunc(p.threads, func(other *thread) bool { return other == t })
			return nil
		case !status.Stopped():
			p.ended, p.status = true, status
			if t.id == p.pid {
				p.forget()
			}
			return nil
		case status.TrapCause() == unix.PTRACE_EVENT_SECCOMP:
			if err := t.regs.load(t.id); err != nil {
				return err
			}
			if err := p.serve(t); err != nil || t.wait.kind != running {
				return err
			}
		case status.TrapCause() == unix.PTRACE_EVENT_CLONE:
			err = p.adopt(t)
		case status.TrapCause() == unix.PTRACE_EVENT_EXIT && t.leaving:
		case status.TrapCause() == unix.PTRACE_EVENT_EXIT:
			// The main thread's end is not reported while others are unreaped, so learn of it here.
			message, err := unix.PtraceGetEventMsg(t.id)
			p.ended, p.status = true, unix.WaitStatus(message)
			return err
		case status.StopSignal() == unix.SIGTRAP:
			signal, err = p.trapped(t)
		default:
			signal, err = p.screen(t, status.StopSignal())
		}
		if err != nil {
			return err
		}
	}
}

// adopt queues the thread that parent has just made.
func (p *Process) adopt(parent *thread) error {
	id, err := unix.PtraceGetEventMsg(parent.id)
	if err != nil {
		return err
	}
	t := &thread{id: int(id)}
	p.threads = append(p.threads, t)
	p.ready = append(p.ready, t)
	_, err = wait(t.id)
	return err
}

// screen returns the signal to deliver, which is none if the thread only read the cycle counter.
func (p *Process) screen(t *thread, signal unix.Signal) (unix.Signal, error) {
	if signal != unix.SIGSEGV || !p.config.VirtualCycles {
		return signal, nil
	}
	if err := t.regs.load(t.id); err != nil {
		return 0, err
	}
	var code [3]byte
	if p.read(t.regs.instruction(), code[:]) != nil || !t.regs.readCycleCounter(code, uint64(p.Now())) {
		return signal, nil
	}
	p.setNow(p.Now() + clockStep)
	t.changed = true
	return 0, nil
}

// Interrupt kills the program, so that Run returns. Any goroutine may call it.
func (p *Process) Interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pid > 0 {
		_ = unix.Kill(p.pid, unix.SIGKILL)
	}
}

func (p *Process) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pid = 0
}

// Close kills the program if it still runs, and waits until it has gone.
func (p *Process) Close() {
	p.waiter.disarm()
	if pid := p.pid; pid > 0 {
		p.Interrupt()
		p.forget()
		// The kernel's list also has a thread whose birth was never reported.
		tasks, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task")
		for _, task := range tasks {
			if id, _ := strconv.Atoi(task.Name()); id != pid {
				reap(id)
			}
		}
		reap(pid)
	}
	if p.memory != nil {
		p.memory.Close()
	}
	if p.shared != nil {
		_ = unix.Munmap(p.shared)
	}
	if p.epoll >= 0 {
		unix.Close(p.epoll)
	}
}

// reap sees a killed thread past its last stop.
func reap(id int) {
	for id > 0 {
		_ = unix.PtraceCont(id, 0)
		if status, err := wait(id); err != nil || !status.Stopped() {
			return
		}
	}
}
