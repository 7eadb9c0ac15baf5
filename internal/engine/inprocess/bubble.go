// Package inprocess turns the engine for an autoscaler that runs in this process, inside a synctest bubble.
package inprocess

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/engine"
)

// turns makes in-process runs take turns, since they share the process's globals.
var turns sync.Mutex

// bubble turns an engine inside a synctest bubble, where time moves only when all else is blocked.
type bubble struct {
	engine *engine.Engine
	plan   *autoscaler.Plan
	// logs is set if somebody will read the autoscaler's log.
	logs  bool
	inbox inbox
	// life is the autoscaler's present one, and lives all that may not have returned yet.
	life  atomic.Pointer[life]
	lives []*life

	// turning is held while the engine is in use, so that the watchdog can take it over.
	turning sync.Mutex
	now     atomic.Int64
	halted  atomic.Bool
}

// Options adjust one run.
type Options struct {
	// Patience is how long virtual time may stand still, in wall time.
	Patience time.Duration
	// Logs is set if somebody will read the autoscaler's log.
	Logs bool
	// Hidden are the starts of the names of variables that would lead an SDK to a real cloud.
	Hidden []string
}

// Run runs the autoscaler to the end of the scenario. The engine is not reachable if it is itself stuck.
func Run(
	ctx context.Context,
	t *testing.T,
	e *engine.Engine,
	plan *autoscaler.Plan,
	opts Options,
) (reachable bool, err error) {
	turns.Lock()
	defer turns.Unlock()
	b := &bubble{engine: e, plan: plan, logs: opts.Logs}
	defer isolate(e.World.Scenario.Seed, opts.Hidden, b.log)()
	if plan.Isolate != nil {
		defer plan.Isolate(e.World.Scenario.Seed)()
	}

	ended := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			// The bubble panics on leaving if goroutines remain, which providers' often do.
			if cause := recover(); cause != nil && !strings.Contains(fmt.Sprint(cause), "blocked goroutines remain") {
				err = &engine.Failure{Message: fmt.Sprint("the bubble failed: ", cause), Stacks: allStacks()}
			}
			ended <- err
		}()
		synctest.Test(t, func(*testing.T) { err = b.run() })
	}()
	return b.watch(ctx, ended, opts.Patience)
}

// watch waits outside the bubble, on the real clock.
func (b *bubble) watch(ctx context.Context, ended <-chan error, patience time.Duration) (reachable bool, err error) {
	// Counting ticks, and not elapsed time, forgives a process that was suspended.
	const ticks = 10
	ticker := time.NewTicker(max(patience/ticks, time.Millisecond))
	defer ticker.Stop()
	interrupted := ctx.Done()
	seen, still := int64(-1), 0
	for {
		select {
		case outcome := <-ended:
			if b.halted.Load() && outcome == nil {
				return true, context.Cause(ctx)
			}
			return true, outcome
		case <-interrupted:
			b.halted.Store(true)
			interrupted, still = nil, max(still, ticks-2)
		case <-ticker.C:
			if now := b.now.Load(); now != seen && !b.halted.Load() {
				seen, still = now, 0
				continue
			}
			still++
			if still >= ticks {
				return b.abandon(ctx)
			}
		}
	}
}

func (b *bubble) abandon(ctx context.Context) (reachable bool, err error) {
	failure := &engine.Failure{
		Message: fmt.Sprintf(
			"virtual time is stuck at %s: a goroutine spins, or waits for a lock that is held across a sleep or a request",
			time.Duration(b.now.Load()),
		),
		Stacks: allStacks(),
	}
	if ctx.Err() != nil {
		failure.Message = context.Cause(ctx).Error()
	}
	b.halted.Store(true)
	for range 100 {
		if b.turning.TryLock() {
			// It is never unlocked, so the bubble cannot touch the engine again.
			return true, failure
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false, failure
}

func allStacks() string {
	buffer := make([]byte, 1<<20)
	return string(buffer[:runtime.Stack(buffer, true)])
}

func (b *bubble) run() error {
	e := b.engine
	b.inbox.wake = make(chan struct{}, 1)
	time.Sleep(time.Until(e.Epoch()))
	e.Host(0).Attach(b)
	timer := time.NewTimer(time.Hour)
	for !b.halted.Load() {
		synctest.Wait()
		done, sleep := b.turn()
		if done {
			break
		}
		if sleep > 0 {
			timer.Reset(sleep)
			select {
			case <-timer.C:
			case <-b.inbox.wake:
			}
		}
	}
	timer.Stop()
	return b.shutDown()
}

// turn runs what is due, then takes what the autoscaler did at this instant.
func (b *bubble) turn() (done bool, sleep time.Duration) {
	b.turning.Lock()
	defer b.turning.Unlock()
	e, now := b.engine, time.Since(b.engine.Epoch())
	b.now.Store(int64(now))
	// The mail is taken first, since the events wake goroutines that would race to add to it.
	mail := b.inbox.take()
	e.Advance(now)
	for _, m := range mail {
		if m.life == b.life.Load() && !e.Done() {
			m.deliver()
		}
	}
	return e.Done(), e.Next() - now
}

func (b *bubble) Start() {
	b.lives = slices.DeleteFunc(b.lives, (*life).returned)
	l := newLife(b)
	b.life.Store(l)
	b.lives = append(b.lives, l)
	go l.run()
}

func (b *bubble) Kill() {
	if l := b.life.Swap(nil); l != nil {
		l.end()
	}
}

func (b *bubble) Offer(call autoscaler.Call) { b.life.Load().offer(call) }

func (b *bubble) log(line string) {
	if l := b.life.Load(); l != nil {
		l.log(line)
	}
}

// shutdownGrace is the virtual time that an autoscaler has to return once it is stopped.
const shutdownGrace = 24 * time.Hour

func (b *bubble) shutDown() error {
	b.Kill()
	late := time.After(shutdownGrace)
	for _, l := range b.lives {
		select {
		case <-l.done:
		case <-late:
			return &engine.Failure{
				Message: "the autoscaler is deadlocked: it did not return when it was stopped",
				Stacks:  allStacks(),
			}
		}
	}
	// Time stops when this returns, so let the goroutines that are in a backoff see that they must end.
	time.Sleep(time.Minute)
	return nil
}
