//go:build linux && (amd64 || arm64)

package tracee

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Config describes the program and its surroundings.
type Config struct {
	Path string
	// Args begins with the program's name.
	Args, Env []string
	Dir       string
	// Output takes both standard output and standard error. A write to it must never block.
	Output *os.File

	// The clock counts from Epoch, and starts at Now.
	Epoch time.Time
	Now   time.Duration
	// Random is the source of all the program's randomness.
	Random io.Reader
	// VirtualCycles puts the processor's cycle counter on the clock too.
	VirtualCycles bool
	Pace          Pace

	// A connection to Harness leads to the Unix socket named Socket in Dir. Dialing is told of each
	// attempt before it is made, and those to any other address are refused.
	Harness netip.AddrPort
	Socket  string
	Dialing func(to netip.AddrPort)

	// A socket that is bound to one of Listens is the Unix socket that PortFile names in Dir. A connection to one
	// of Reaches on loopback leads to the file of that name too.
	Listens, Reaches []uint16

	// Mounts holds absolute paths that lead to the same names under Dir.
	Mounts   []string
	Hostname string
}

// The descriptors that the program inherits after the standard three.
const (
	sharedFD = 3
	epollFD  = 4
)

// The layout of the page that tracer and program share.
const (
	pageSize      = 4096
	clockAt       = 0
	readingsAt    = 8
	socketNameAt  = 64
	filterHeadAt  = 256
	filterAt      = 272
	clockStep     = 50 // nanoseconds for each reading, so that a loop that watches the time ends
	noRandomizing = 0x0040000
)

// errForbidden means that this system does not let a process trace its child.
var errForbidden = errors.New("this system forbids ptrace, which puts a binary on the virtual clock. " +
	"In Docker, add --cap-add=SYS_PTRACE; in Kubernetes, add SYS_PTRACE to the container's securityContext.capabilities; " +
	"on a host, set the sysctl kernel.yama.ptrace_scope to 0 or 1")

// Start starts the program, and leaves it stopped at its first instruction.
func Start(config Config) (*Process, error) {
	p := &Process{config: config, epoch: config.Epoch.UnixNano(), epoll: -1, listeners: map[uint16]int32{}}
	if err := p.start(); err != nil {
		p.Close()
		return nil, err
	}
	p.waiter.arm()
	return p, nil
}

func (p *Process) start() error {
	page, err := p.share()
	if err != nil {
		return fmt.Errorf("share a page: %w", err)
	}
	defer unix.Close(page)
	// The program is handed its epoll instance, so that both sides can ask whether it is ready.
	p.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return fmt.Errorf("create an epoll instance: %w", err)
	}
	if err := p.linkProgram(); err != nil {
		return fmt.Errorf("link to the program: %w", err)
	}
	if err := p.spawn(page); err != nil {
		return err
	}
	main := p.threads[0]
	if _, err := wait(main.id); err != nil {
		return fmt.Errorf("wait for the program to load: %w", err)
	}
	const options = unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEEXIT
	if err := unix.PtraceSetOptions(main.id, options); err != nil {
		return fmt.Errorf("%w (%w)", errForbidden, err)
	}
	p.memory, err = os.OpenFile("/proc/"+strconv.Itoa(main.id)+"/mem", os.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("%w (%w)", errForbidden, err)
	}
	if err := main.regs.load(main.id); err != nil {
		return fmt.Errorf("read registers: %w", err)
	}
	if err := p.replaceClockAndSeed(main); err != nil {
		return err
	}
	return p.confine(main)
}

// share fills the shared page, and returns its descriptor.
func (p *Process) share() (int, error) {
	fd, err := unix.MemfdCreate("simrun-clock", unix.MFD_CLOEXEC)
	if err != nil {
		return 0, err
	}
	err = unix.Ftruncate(fd, pageSize)
	if err == nil {
		p.shared, err = unix.Mmap(fd, 0, pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		unix.Close(fd)
		return 0, err
	}
	p.setNow(p.config.Now)
	p.rest()

	rules := filter(len(p.config.Listens) > 0, len(p.config.Mounts) > 0)
	binary.NativeEndian.PutUint16(p.shared[filterHeadAt:], uint16(len(rules)))
	binary.NativeEndian.PutUint64(p.shared[filterHeadAt+8:], sharedAddress+filterAt)
	if _, err := binary.Encode(p.shared[filterAt:], binary.NativeEndian, rules); err != nil {
		unix.Close(fd)
		return 0, err
	}
	return fd, nil
}

func (p *Process) spawn(page int) error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()

	// The child inherits this thread's personality. Docker refuses the call, and a run repeats
	// without it unless the program is position-independent, since Go places its own heap.
	if before, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, 0xffffffff, 0, 0); errno == 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, before|noRandomizing, 0, 0)
		defer unix.RawSyscall(unix.SYS_PERSONALITY, before, 0, 0) //nolint:errcheck // it was set before
	}
	output := p.config.Output.Fd()
	pid, err := syscall.ForkExec("./"+programLink, p.config.Args, &syscall.ProcAttr{
		Dir:   p.config.Dir,
		Env:   p.config.Env,
		Files: []uintptr{null.Fd(), output, output, sharedFD: uintptr(page), epollFD: uintptr(p.epoll)},
		// Its own session keeps the terminal's signals away.
		Sys: &syscall.SysProcAttr{Ptrace: true, Setsid: true, Pdeathsig: syscall.SIGKILL},
	})
	switch {
	case errors.Is(err, unix.EPERM):
		return errForbidden
	case errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("%w. An emulated processor has no ptrace at all: use the simrun that is built for the real one",
			errForbidden)
	case errors.Is(err, unix.ENOENT):
		return fmt.Errorf(
			"start %s: it, or the dynamic loader that it needs, is missing; build it with CGO_ENABLED=0",
			p.config.Path,
		)
	case err != nil:
		return fmt.Errorf("start %s: %w", p.config.Path, err)
	}
	p.pid = pid
	p.threads = []*thread{{id: pid}}
	p.ready = append(p.ready, p.threads[0])
	return nil
}

// confine has the program map the shared page and install the filter, before its own code runs.
func (p *Process) confine(t *thread) error {
	entry := uintptr(t.regs.instruction())
	original := make([]byte, len(syscallThenTrap))
	if _, err := unix.PtracePeekText(t.id, entry, original); err != nil {
		return fmt.Errorf("read the entry point: %w", err)
	}
	if _, err := unix.PtracePokeText(t.id, entry, syscallThenTrap); err != nil {
		return fmt.Errorf("patch the entry point: %w", err)
	}
	type injection struct {
		what string
		call uint64
		args []uint64
	}
	calls := []injection{
		{
			"map the clock",
			unix.SYS_MMAP,
			[]uint64{
				sharedAddress,
				pageSize,
				unix.PROT_READ | unix.PROT_WRITE,
				unix.MAP_SHARED | unix.MAP_FIXED_NOREPLACE,
				sharedFD,
			},
		},
		{"close the clock's descriptor", unix.SYS_CLOSE, []uint64{sharedFD}},
		{"give up new privileges", unix.SYS_PRCTL, []uint64{unix.PR_SET_NO_NEW_PRIVS, 1}},
		{
			"install a seccomp filter",
			unix.SYS_SECCOMP,
			[]uint64{unix.SECCOMP_SET_MODE_FILTER, 0, sharedAddress + filterHeadAt},
		},
	}
	if p.config.VirtualCycles && trapCycleCounter != nil {
		calls = append(calls, injection{"trap the cycle counter", unix.SYS_PRCTL, trapCycleCounter})
	}
	// The caller may itself have inherited descriptors. Kernels before 5.9 lack the call.
	_ = inject(t, unix.SYS_CLOSE_RANGE, []uint64{epollFD + 1, math.MaxUint32})
	for _, c := range calls {
		if err := inject(t, c.call, c.args); err != nil {
			return fmt.Errorf("%s: %w", c.what, err)
		}
	}
	if _, err := unix.PtracePokeText(t.id, entry, original); err != nil {
		return fmt.Errorf("restore the entry point: %w", err)
	}
	t.changed = true
	return nil
}

// inject makes one system call in a thread that is stopped at syscallThenTrap.
func inject(t *thread, call uint64, args []uint64) error {
	regs := t.regs
	regs.prepare(call)
	var all [6]uint64
	copy(all[:], args)
	for i, arg := range all {
		*regs.slot(i) = arg
	}
	if err := errors.Join(regs.store(t.id), unix.PtraceCont(t.id, 0)); err != nil {
		return err
	}
	if _, err := wait(t.id); err != nil {
		return err
	}
	if err := regs.load(t.id); err != nil {
		return err
	}
	if regs.result() < 0 {
		return unix.Errno(-regs.result())
	}
	return nil
}
