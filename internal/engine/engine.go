// Package engine plays a scenario's timeline on the world, a cloud and the Kubernetes API. It is
// passive: a driver turns it. Runs, the tests of the fakes and fake.Start all use this one engine.
package engine

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

// Engine is one simulation.
type Engine struct {
	World   *world.World
	Cluster *cluster.Cluster
	API     *apiserver.API
	Cloud   cloud.Cloud
	Gateway *gateway.Gateway

	witness  Witness
	timeline timeline
	hosts    []*host
	calls    callQueue

	// end is when the run is over.
	end     time.Duration
	ended   bool
	failure error
	// serverNames holds the scenario's name for each name of a server in the log.
	serverNames map[string]string
}

var _ driver.Engine = (*Engine)(nil)

// Witness hears of what happens beside the world's ledger.
type Witness interface {
	// Note tells what became of a client's process, or of a call step.
	Note(of *world.Client, text string)
	// Log takes one line of a client's own log.
	Log(of *world.Client, line string)
	// Fault tells that a step is about to begin a fault.
	Fault(step string, f *world.Fault)
	// Settle is called after the events of each instant.
	Settle()
}

// Failure is an error of the harness that comes with stacks.
type Failure struct{ Message, Stacks string }

func (f *Failure) Error() string { return f.Message }

// New puts Kubernetes, its API and a cloud on a world that has no group yet.
func New(w *world.World, build cloud.Builder, witness Witness) *Engine {
	e := &Engine{World: w, Cluster: cluster.New(w), witness: witness}
	e.API = apiserver.New(e.Cluster)
	e.timeline.due = map[time.Duration][]*step{}
	for _, c := range w.Clients {
		e.hosts = append(e.hosts, &host{engine: e, client: c})
	}
	e.nameServers()
	e.Cloud = build(w, e.API)
	e.Gateway = gateway.NewGateway(w, append(e.Cloud.Services(), e.API)...)
	return e
}

// Start creates the first groups and pods, and schedules the timeline of a run that ends at end.
func (e *Engine) Start(end time.Duration) {
	defer e.contain()
	w := e.World
	e.end = end
	groups := w.Scenario.AllGroups()
	for _, step := range w.Scenario.Timeline {
		if step.CreateGroup != nil {
			groups = groups[:len(groups)-1]
		}
	}
	for _, spec := range groups {
		e.Cloud.CreateGroup(w.AddGroup(spec))
	}
	e.Cluster.Start()
	for i := range w.Scenario.Timeline {
		e.Schedule(&w.Scenario.Timeline[i])
	}
	for _, h := range e.hosts {
		h.startAfter(time.Duration(h.client.Replica) * replicaSpacing)
	}
	if end != world.Never {
		w.After(end, e.End)
	}
}

// End makes this instant the run's last.
func (e *Engine) End() { e.ended, e.end = true, e.Now() }

// contain turns a panic of the harness into the run's error.
func (e *Engine) contain() {
	if cause := recover(); cause != nil {
		e.fail(&Failure{fmt.Sprint("simrun itself panicked: ", cause), string(debug.Stack())})
	}
}

func (e *Engine) fail(err error) { e.failure = cmp.Or(e.failure, err) }

// Err says why the simulation cannot go on, or is nil.
func (e *Engine) Err() error { return cmp.Or(e.failure, e.Gateway.Err()) }

// Host implements driver.Engine.
func (e *Engine) Host(client int) driver.Host { return e.hosts[client] }

// Epoch implements driver.Engine.
func (e *Engine) Epoch() time.Time { return e.World.Time(0) }

// Now implements driver.Engine.
func (e *Engine) Now() time.Duration { return e.World.Now() }

// Next implements driver.Engine.
func (e *Engine) Next() time.Duration { return min(e.World.Next(), e.end) }

// Done implements driver.Engine.
func (e *Engine) Done() bool { return e.ended || e.Err() != nil }

// Version is that of a program, if its driver has reported one.
func (e *Engine) Version(p *world.Program) string { return e.hosts[p.Clients[0].Number].version }

// Advance implements driver.Engine.
func (e *Engine) Advance(t time.Duration) {
	defer e.contain()
	t = min(t, e.end)
	for e.World.Next() <= t && e.Err() == nil {
		e.World.Advance(e.World.Next())
		e.Gateway.Settle()
		e.witness.Settle()
	}
	if e.Err() == nil {
		e.World.Advance(t)
	}
}

// Submit takes a request of the autoscaler's.
func (e *Engine) Submit(r *driver.Request, sink driver.Sink) (cancel func()) {
	return e.hosts[0].Submit(r, sink)
}
