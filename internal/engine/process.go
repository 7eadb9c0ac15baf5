package engine

import (
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/world"
)

// A kubelet's backoff for a container that keeps ending.
const (
	firstBackoff   = 10 * time.Second
	longestBackoff = 5 * time.Minute
	backoffReset   = 10 * time.Minute
)

// supervised is the autoscaler as its kubelet sees it.
type supervised struct {
	// Process is nil if there is no autoscaler.
	driver.Process
	running          bool
	started, backoff time.Duration
	// start is the next start, due at startAt.
	start   *world.Timer
	startAt time.Duration
	probe   *world.Timer
}

// startAfter starts the autoscaler d from now, unless it is to stay down for longer.
func (e *Engine) startAfter(d time.Duration) {
	p := &e.process
	if p.start.Active() && p.startAt >= e.Now()+d {
		return
	}
	p.start.Stop()
	p.startAt = e.Now() + d
	p.start = e.World.After(d, func() {
		if p.Process == nil {
			return
		}
		p.running, p.started = true, e.Now()
		e.witness.Note("the autoscaler starts")
		p.Start()
		e.startProbing()
		e.offerCall()
	})
}

func (e *Engine) kill() {
	if e.process.running {
		e.witness.Note("the autoscaler is killed")
		e.process.Kill()
		e.stopped()
	}
}

func (e *Engine) stopped() {
	e.process.running = false
	e.process.probe.Stop()
	e.Gateway.DropAll()
	e.abortCall()
}

// Exited implements driver.Engine.
func (e *Engine) Exited(exit driver.Exit) {
	defer e.contain()
	p := &e.process
	if !p.running {
		return
	}
	e.stopped()
	kind := world.Exited
	if exit.Crash {
		kind = world.Crashed
	}
	if e.Now()-p.started >= backoffReset {
		p.backoff = 0
	}
	p.backoff = min(max(2*p.backoff, firstBackoff), longestBackoff)
	e.World.As(world.Cause{Actor: world.Autoscaler}, func() {
		e.World.Emit(world.Change{Kind: kind, Text: exit.Message, Stack: exit.Stack, Pause: p.backoff})
	})
	e.startAfter(p.backoff)
}

// Panicked implements driver.Engine.
func (e *Engine) Panicked(panicked driver.Exit) {
	defer e.contain()
	e.World.As(world.Cause{Actor: world.Autoscaler}, func() {
		e.World.Emit(world.Change{Kind: world.Crashed, Text: panicked.Message, Stack: panicked.Stack})
	})
}
