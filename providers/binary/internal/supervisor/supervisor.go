//go:build linux && (amd64 || arm64)

package supervisor

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"go/version"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/providers/binary/internal/proxy"
	"github.com/simrun/simrun/providers/binary/internal/tracee"
)

var harness = netip.MustParseAddrPort(Address)

// Supported returns why this system cannot supervise a binary.
func Supported() error { return nil }

// supervisor is the driver.Process of one run.
type supervisor struct {
	spec    Spec
	engine  driver.Engine
	dir     string
	random  *rand.ChaCha8
	sockets *sockets

	// life is nil while the program is down.
	life *life
	// killed and wanted hold the engine's orders until it has returned.
	killed, wanted bool
	lives          int
	spoke          bool
	// turns counts changes of turn, so it is odd while the program runs.
	turns atomic.Uint64
}

// life is the program from one start to its end.
type life struct {
	*tracee.Process
	log *logFile
	// unwatch stops the context from interrupting it.
	unwatch func() bool
	probe   probe

	sendings []sending
}

// Run turns the engine until it is done.
func Run(ctx context.Context, engine driver.Engine, spec Spec) error {
	// The kernel takes ptrace requests only from the thread that started the program.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	dir, err := os.MkdirTemp("", "simrun-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], uint64(spec.Seed))
	s := &supervisor{spec: spec, engine: engine, dir: dir, random: rand.NewChaCha8(seed)}
	authority, err := proxy.NewAuthority(s.random, engine.Epoch())
	if err != nil {
		return fmt.Errorf("make a certificate authority: %w", err)
	}
	if err := s.writeFiles(authority); err != nil {
		return err
	}
	s.sockets, err = listen(dir, func() *proxy.Conn { return proxy.NewConn(authority, s.submit) })
	if err != nil {
		return fmt.Errorf("listen for the program: %w", err)
	}
	defer s.sockets.close()
	defer s.bury()

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go s.watch(ctx, stop)

	engine.Attach(s)
	engine.Advance(0)
	for !engine.Done() {
		if err := s.step(ctx); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// watch ends a run whose program does not give its turn back.
func (s *supervisor) watch(ctx context.Context, stop context.CancelCauseFunc) {
	patience := cmp.Or(s.spec.Patience, 2*time.Minute)
	ticker := time.NewTicker(max(patience/8, time.Millisecond))
	defer ticker.Stop()
	for seen, since := uint64(0), time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		turns := s.turns.Load()
		if turns != seen {
			seen, since = turns, time.Now()
		} else if turns%2 == 1 && time.Since(since) >= patience {
			stop(fmt.Errorf("the program has not waited for anything in %s of real time, so virtual time stands still: "+
				"it is in a busy loop, or in a system call that the clock does not cover", patience))
		}
	}
}

func (s *supervisor) Start() { s.wanted = true }
func (s *supervisor) Kill()  { s.killed, s.wanted = true, false }

func (s *supervisor) submit(request *driver.Request, sink driver.Sink) func() {
	s.spoke, request.Sender = true, s.senderOf(request)
	return s.engine.Submit(request, sink)
}

// step does the first thing that there is to do.
func (s *supervisor) step(ctx context.Context) error {
	if s.killed {
		s.killed = false
		s.bury()
	}
	if s.wanted {
		s.wanted = false
		return s.launch(ctx)
	}
	if s.life == nil {
		s.engine.Advance(s.engine.Next())
		return nil
	}
	if s.sockets.flush() {
		s.life.Poll()
	}
	due := s.life.Now()
	if !s.life.Ready() {
		due = max(due, s.life.Next())
	}
	if next := s.engine.Next(); next <= due {
		s.engine.Advance(next)
		s.life.Advance(next)
		return nil
	}
	// The engine is left behind: most of the program's timers lead to nothing that it need know of.
	s.life.Advance(due)
	return s.run(ctx)
}

// run lets the program run until it waits, and tells the engine what it said.
func (s *supervisor) run(ctx context.Context) error {
	s.turns.Add(1)
	err := s.life.Run()
	s.turns.Add(1)
	if err != nil || ctx.Err() != nil {
		return err
	}
	status, ended := s.life.Ended()
	lines, err := s.life.log.read(ended)
	if err != nil {
		return fmt.Errorf("read the program's log: %w", err)
	}
	readable, err := s.sockets.readable()
	if err != nil {
		return fmt.Errorf("poll the program's connections: %w", err)
	}
	// Reading a request makes its socket writable, which is not worth waking for, so ask first.
	s.life.Poll()
	if len(lines) == 0 && len(readable) == 0 && !ended || !s.catchUp(s.life.Now()) {
		return nil
	}
	s.log(lines)
	for _, c := range readable {
		if err := s.sockets.receive(c); err != nil {
			s.engine.Log("simrun: dropped a connection: " + err.Error())
		}
	}
	if ended {
		return s.exited(s.life.log.exit(status.ExitStatus(), status.Signal()))
	}
	return nil
}

// catchUp brings the engine to the program's time, and reports whether the program is still alive.
func (s *supervisor) catchUp(now time.Duration) bool {
	for !s.engine.Done() && !s.killed {
		if s.engine.Now() >= now {
			return true
		}
		s.engine.Advance(min(now, s.engine.Next()))
	}
	return false
}

func (s *supervisor) log(lines []string) {
	for _, line := range lines {
		if s.spec.Shorten == nil {
			s.engine.Log(line)
		} else if short := s.spec.Shorten(line); short != "" {
			s.engine.Log(short)
		}
		if s.spec.PanicIn != nil {
			if survived, panicked := s.spec.PanicIn(line); panicked {
				s.engine.Panicked(survived)
			}
		}
		if s.spec.VersionIn == nil {
			continue
		}
		if version := s.spec.VersionIn(line); version != "" {
			s.engine.SetVersion(version)
			s.spec.VersionIn = nil
		}
	}
}

func (s *supervisor) exited(exit driver.Exit) error {
	s.bury()
	if s.spec.Refusal != nil && s.lives == 1 && !s.spoke && !exit.Crash {
		return s.spec.Refusal(exit)
	}
	s.engine.Exited(exit)
	return nil
}

func (s *supervisor) launch(ctx context.Context) error {
	log, err := newLogFile()
	if err != nil {
		return fmt.Errorf("make the program's log: %w", err)
	}
	process, err := tracee.Start(tracee.Config{
		Path:   s.spec.Path,
		Args:   s.spec.Args,
		Env:    s.spec.Environment(),
		Dir:    s.dir,
		Output: log.file,
		Epoch:  s.engine.Epoch(),
		Now:    s.engine.Now(),
		Random: s.random,
		Pace:   s.spec.Pace,
		// Older runtimes seed each thread's map order from the cycle counter.
		VirtualCycles: version.Compare(s.spec.GoVersion, "go1.22") < 0,
		Harness:       harness,
		Socket:        socketFile,
		ListenPort:    s.spec.ProbePort,
		ListenSocket:  probeFile,
		Dialing: func(to netip.AddrPort) {
			if to == harness {
				s.sockets.expect()
			} else {
				fmt.Fprintf(
					log.file,
					"simrun: refused a connection to %s: only the harness can be reached, through HTTP_PROXY or HTTPS_PROXY\n",
					to,
				)
			}
		},
	})
	if err != nil {
		log.file.Close()
		return err
	}
	s.lives++
	s.life = &life{Process: process, log: log, unwatch: context.AfterFunc(ctx, process.Interrupt)}
	return s.setBreakpoints()
}

// bury ends the program's life, if it has one, and drops its connections.
func (s *supervisor) bury() {
	if s.life == nil {
		return
	}
	s.life.unwatch()
	s.life.probe.close()
	// The next life binds the same name, if this one did.
	_ = os.Remove(filepath.Join(s.dir, probeFile))
	s.life.Close()
	s.life.log.file.Close()
	s.sockets.dropAll()
	s.life = nil
}
