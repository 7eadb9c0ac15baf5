//go:build linux && (amd64 || arm64)

package supervisor

import (
	"context"
	"encoding/binary"
	"fmt"
	"go/version"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/providers/binary/internal/proxy"
	"github.com/simrun/simrun/providers/binary/internal/tracee"
)

var harness = netip.MustParseAddrPort(Address)

// program is one driver.Process, through all its lives.
type program struct {
	spec    Spec
	engine  driver.Engine
	host    driver.Host
	turns   *atomic.Uint64
	dir     string
	mounts  []string
	reaches []uint16
	random  *rand.ChaCha8
	sockets *sockets

	// life is nil while the program is down.
	life *life
	// killed and wanted hold the engine's orders until it has returned.
	killed, wanted bool
	lives          int
	spoke          bool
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

// open makes the program's folder, and its way to the harness.
func (s *program) open() (err error) {
	s.dir, err = os.MkdirTemp("", "simrun-")
	if err != nil {
		return err
	}
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], uint64(s.spec.Seed))
	binary.LittleEndian.PutUint64(seed[8:], uint64(s.spec.Client))
	s.random = rand.NewChaCha8(seed)
	authority, err := proxy.NewAuthority(s.random, s.engine.Epoch())
	if err != nil {
		return fmt.Errorf("make a certificate authority: %w", err)
	}
	if err := s.writeFiles(authority); err != nil {
		return err
	}
	s.sockets, err = listen(s.dir, func() *proxy.Conn { return proxy.NewConn(authority, s.submit) })
	if err != nil {
		return fmt.Errorf("listen for the program: %w", err)
	}
	return nil
}

func (s *program) close() {
	s.bury()
	if s.sockets != nil {
		s.sockets.close()
	}
	os.RemoveAll(s.dir)
}

func (s *program) Start() { s.wanted = true }
func (s *program) Kill()  { s.killed, s.wanted = true, false }

func (s *program) submit(request *driver.Request, sink driver.Sink) func() {
	s.spoke, request.Sender = true, s.senderOf(request)
	return s.host.Submit(request, sink)
}

// run lets the program run until it waits, and returns the time by then.
func (s *program) run(ctx context.Context) (until time.Duration, err error) {
	s.turns.Add(1)
	err = s.life.Run()
	s.turns.Add(1)
	until = s.life.Now()
	if err != nil || ctx.Err() != nil {
		return until, err
	}
	return until, s.report()
}

// report tells the engine what the program has said.
func (s *program) report() error {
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
			s.host.Log("simrun: dropped a connection: " + err.Error())
		}
	}
	if ended {
		return s.exited(s.life.log.exit(status.ExitStatus(), status.Signal()))
	}
	return nil
}

// catchUp brings the engine to the program's time, and reports whether the program is still alive.
func (s *program) catchUp(now time.Duration) bool {
	for !s.engine.Done() && !s.killed {
		if s.engine.Now() >= now {
			return true
		}
		s.engine.Advance(min(now, s.engine.Next()))
	}
	return false
}

func (s *program) log(lines []string) {
	for _, line := range lines {
		if s.spec.Shorten == nil {
			s.host.Log(line)
		} else if short := s.spec.Shorten(line); short != "" {
			s.host.Log(short)
		}
		if s.spec.PanicIn != nil {
			if survived, panicked := s.spec.PanicIn(line); panicked {
				s.host.Panicked(survived)
			}
		}
		if s.spec.VersionIn == nil {
			continue
		}
		if version := s.spec.VersionIn(line); version != "" {
			s.host.SetVersion(version)
			s.spec.VersionIn = nil
		}
	}
}

func (s *program) exited(exit driver.Exit) error {
	s.bury()
	if s.spec.Refusal != nil && s.lives == 1 && !s.spoke && !exit.Crash {
		return s.spec.Refusal(exit)
	}
	s.host.Exited(exit)
	return nil
}

func (s *program) launch(ctx context.Context) error {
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
		Listens:       s.listens(),
		Reaches:       s.reaches,
		Mounts:        s.mounts,
		Hostname:      s.spec.Hostname,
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
func (s *program) bury() {
	if s.life == nil {
		return
	}
	s.life.unwatch()
	s.life.probe.close()
	// The next life binds the same names, if this one did.
	for _, port := range s.listens() {
		_ = os.Remove(filepath.Join(s.dir, tracee.PortFile(port)))
	}
	s.life.Close()
	s.life.log.file.Close()
	s.sockets.dropAll()
	s.life = nil
}
