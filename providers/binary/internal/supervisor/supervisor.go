//go:build linux && (amd64 || arm64)

package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
)

// Supported returns why this system cannot supervise a binary.
func Supported() error { return nil }

// supervisor turns the engine and the programs of one run.
type supervisor struct {
	engine   driver.Engine
	programs []*program
	// linked is set if programs can reach one another. Any of them may then have woken another, up to reached.
	linked  bool
	reached time.Duration
	// turns counts changes of turn, so it is odd while a program runs.
	turns atomic.Uint64
}

// Run turns the engine until it is done. It needs at least one program.
func Run(ctx context.Context, engine driver.Engine, specs ...Spec) error {
	// The kernel takes ptrace requests only from the thread that started the program.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	s := &supervisor{engine: engine}
	for _, spec := range specs {
		p := &program{spec: spec, engine: engine, host: engine.Host(spec.Client), turns: &s.turns}
		defer p.close()
		if err := p.open(); err != nil {
			return err
		}
		s.programs, s.linked = append(s.programs, p), s.linked || len(spec.Ports) > 0
	}
	for _, p := range s.programs {
		for _, other := range s.programs {
			if err := p.linkTo(other); err != nil {
				return err
			}
		}
		p.host.Attach(p)
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go s.watch(ctx, stop)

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
	patience := cmp.Or(s.programs[0].spec.Patience, 2*time.Minute)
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

// step does the first thing that there is to do.
func (s *supervisor) step(ctx context.Context) error {
	for _, p := range s.programs {
		if p.killed {
			p.killed = false
			p.bury()
		}
		if p.wanted {
			p.wanted = false
			return p.launch(ctx)
		}
	}
	first, due := s.firstDue()
	if next := s.engine.Next(); first == nil || next <= due {
		s.engine.Advance(next)
		for _, p := range s.programs {
			if p.life != nil {
				p.life.Advance(next)
			}
		}
		return nil
	}
	// The engine is left behind: most of a program's timers lead to nothing that it need know of.
	first.life.Advance(due)
	until, err := first.run(ctx)
	if s.linked {
		s.reached = max(s.reached, until)
	}
	return err
}

// firstDue returns the program that is to run next and when, or nil if none is up. The first wins a tie.
func (s *supervisor) firstDue() (first *program, due time.Duration) {
	now := max(s.engine.Now(), s.reached)
	for _, p := range s.programs {
		if p.life == nil {
			continue
		}
		// Another program has moved time on.
		if p.life.Now() < now {
			p.life.Advance(now)
		}
		if p.sockets.flush() || s.linked {
			p.life.Poll()
		}
		at := p.life.Now()
		if !p.life.Ready() {
			at = max(at, p.life.Next())
		}
		if first == nil || at < due {
			first, due = p, at
		}
	}
	return first, due
}
