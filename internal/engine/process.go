package engine

import (
	"slices"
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

// replicaSpacing is how long after one replica the next starts, so that the first is the first to lead.
const replicaSpacing = 5 * time.Second

// host is one copy of a program as its kubelet sees it. It implements driver.Host.
type host struct {
	engine *Engine
	client *world.Client
	// process is nil if nothing runs there.
	process          driver.Process
	version          string
	started, backoff time.Duration
	// start is the next start, due at startAt.
	start   *world.Timer
	startAt time.Duration
	probe   *world.Timer
}

func (h *host) Attach(p driver.Process)   { h.process = p }
func (h *host) SetVersion(version string) { h.version = version }

func (h *host) Submit(r *driver.Request, sink driver.Sink) (cancel func()) {
	cancel = func() {}
	defer h.engine.contain()
	return h.engine.Gateway.Submit(h.client, r, sink)
}

func (h *host) note(what string) {
	h.engine.witness.Note(h.client, h.engine.World.Who(h.client)+" "+what)
}

// startAfter starts the process d from now, unless it is to stay down for longer.
func (h *host) startAfter(d time.Duration) {
	e := h.engine
	if h.start.Active() && h.startAt >= e.Now()+d {
		return
	}
	h.start.Stop()
	h.startAt = e.Now() + d
	h.start = e.World.After(d, func() {
		if h.process == nil {
			return
		}
		h.client.SetRunning(true)
		h.started = e.Now()
		h.note("starts")
		h.process.Start()
		h.startProbing()
		e.offerCall()
	})
}

func (h *host) kill() {
	if h.client.Running {
		h.note("is killed")
		h.process.Kill()
		h.disconnect()
		h.client.SetRunning(false)
	}
}

func (h *host) disconnect() {
	h.client.Running = false
	h.probe.Stop()
	h.engine.Gateway.Drop(h.client)
	h.engine.abortCall()
}

func (h *host) Exited(exit driver.Exit) {
	e := h.engine
	defer e.contain()
	if !h.client.Running {
		return
	}
	h.disconnect()
	kind := world.Exited
	if exit.Crash {
		kind = world.Crashed
	}
	if e.Now()-h.started >= backoffReset {
		h.backoff = 0
	}
	h.backoff = min(max(2*h.backoff, firstBackoff), longestBackoff)
	h.emit(world.Change{Kind: kind, Text: exit.Message, Stack: exit.Stack, Pause: h.backoff})
	// Only now does it forget whether it led, which tells why it ended.
	h.client.SetRunning(false)
	h.startAfter(h.backoff)
}

func (h *host) Panicked(panicked driver.Exit) {
	defer h.engine.contain()
	h.emit(world.Change{Kind: world.Crashed, Text: panicked.Message, Stack: panicked.Stack})
}

func (h *host) emit(c world.Change) {
	w := h.engine.World
	w.As(world.Cause{Actor: world.Autoscaler, Client: h.client}, func() { w.Emit(c) })
}

// restart kills one copy of a program. The fault lasts until some copy can be in charge again.
func (e *Engine) restart(s *step) {
	victim := e.World.Programs[0].Leading()
	if named := e.World.Targeted(s.Restart.Program); len(named) == 1 {
		victim = named[0]
	} else if named != nil {
		victim = named[0].Program.Leading()
	}
	h := e.hosts[victim.Number]
	s.fireIf(h.process != nil)
	if !victim.Standby() {
		down := &world.Fault{Kind: world.Restart, Clients: victim.Program.Clients}
		e.witness.Fault(s.record.Text, down)
		e.World.Begin(down)
		e.World.After(e.leaderless(victim, s.Restart.For), func() { e.World.End(down) })
	}
	h.kill()
	h.startAfter(s.Restart.For)
}

// leaderless is how long a program may have nobody in charge, if a copy is down for so long.
func (e *Engine) leaderless(victim *world.Client, down time.Duration) time.Duration {
	for _, c := range victim.Program.Clients {
		if c != victim {
			down = min(down, max(e.hosts[c.Number].startAt-e.Now(), 0))
		}
	}
	// A successor waits out the lease from when it last saw that change, and looks only now and then.
	terms := func(a, b *world.Client) int { return int(a.Term() - b.Term()) }
	return down + 2*slices.MaxFunc(victim.Program.Clients, terms).Term()
}
