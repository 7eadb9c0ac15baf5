package sim

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/simrun/simrun/internal/contract"
	"github.com/simrun/simrun/internal/driver"
	"github.com/simrun/simrun/internal/fake"
	"github.com/simrun/simrun/internal/fake/kube"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// engine is one run. It is passive: a driver turns it.
type engine struct {
	scenario *scenarios.Scenario
	world    *world.World
	kube     *kube.API
	cloud    fake.Cloud
	gateway  *wire.Gateway
	judge    *judge.Judge
	trace    *recorder
	timeline timeline
	process  supervised
	calls    callQueue

	version string
	ended   bool
	failure error
}

var _ driver.Engine = (*engine)(nil)

func newEngine(sc *scenarios.Scenario, plan *contract.Plan, opts Options) (*engine, error) {
	cloud, ok := registry.Find(sc.Cloud)
	if !ok {
		return nil, fmt.Errorf("there is no cloud called %q", sc.Cloud)
	}
	e := &engine{scenario: sc, version: plan.Identity.Version}
	e.build(cloud, plan, opts)
	return e, e.failure
}

func (e *engine) build(kind registry.Cloud, plan *contract.Plan, opts Options) {
	defer e.contain()
	w := world.New(e.scenario)
	e.world, e.trace, e.kube = w, newRecorder(w, opts.Trace), kube.New(w)
	e.cloud = kind.New(w, e.kube)
	e.gateway = wire.NewGateway(w, append(e.cloud.Services(), e.kube)...)
	policy := plan.Policy
	if policy == nil {
		policy = func(g scenarios.Group) contract.Policy { return contract.Policy{Unmanaged: !g.Managed} }
	}
	e.judge, e.failure = judge.New(w, judge.Setup{
		Policy: policy, CloudBounds: kind.Bounds, Lag: e.gateway.Lag, Report: e.trace.violation, Custom: opts.Invariants,
	})
	if e.failure != nil {
		return
	}
	e.trace.judge = e.judge
	for _, spec := range e.scenario.Groups {
		e.cloud.CreateGroup(w.AddGroup(spec))
	}
	w.Start()
	e.trace.opening()
	e.scheduleSteps()
	e.startAfter(0)
	w.After(e.scenario.Duration, func() { e.ended = true })
}

// contain turns a panic of the harness into the run's error.
func (e *engine) contain() {
	if cause := recover(); cause != nil {
		e.fail(&harnessFailure{fmt.Sprint("simrun itself panicked: ", cause), string(debug.Stack())})
	}
}

func (e *engine) fail(err error) { e.failure = cmp.Or(e.failure, err) }

func (e *engine) err() error { return cmp.Or(e.failure, e.gateway.Err()) }

func (e *engine) Attach(p driver.Process)   { e.process.Process = p }
func (e *engine) Now() time.Duration        { return e.world.Now() }
func (e *engine) Next() time.Duration       { return min(e.world.Next(), e.scenario.Duration) }
func (e *engine) Done() bool                { return e.ended || e.err() != nil }
func (e *engine) Log(line string)           { e.trace.log(line) }
func (e *engine) SetVersion(version string) { e.version = version }

func (e *engine) Advance(t time.Duration) {
	defer e.contain()
	t = min(t, e.scenario.Duration)
	for e.world.Next() <= t && e.err() == nil {
		e.world.Advance(e.world.Next())
		e.gateway.Settle()
		e.judge.Settle()
	}
	if e.err() == nil {
		e.world.Advance(t)
	}
}

func (e *engine) Submit(r *driver.Request, sink driver.Sink) (cancel func()) {
	cancel = func() {}
	defer e.contain()
	return e.gateway.Submit(r, sink)
}

// finish fills in the result. The checks that are due at the end are made only if it got there.
func (e *engine) finish(r *Result, complete bool) {
	if complete {
		r.Figures = figuresOf(e.world)
	}
	for _, s := range e.timeline.steps {
		r.Steps = append(r.Steps, StepResult{Line: s.Line, Verb: s.Verb(), Fired: s.fired})
		if complete && !s.Optional {
			e.judge.Judged(judge.StepFired, s.Line, s.unfired())
		}
	}
	for _, s := range e.judge.Finish(complete) {
		r.Invariants = append(r.Invariants, InvariantState(s))
	}
	for _, g := range e.world.Groups {
		span := e.trace.targets[g]
		r.Groups[g.Name] = GroupResult{Target: g.Target, Servers: g.Count.Servers, Ready: g.Count.Ready, LowestTarget: span.Min, HighestTarget: span.Max}
	}
	r.Autoscaler.Version, r.Faults = e.version, e.trace.faults
	r.Violations, r.Excused = append(r.Violations, e.trace.violations...), append(r.Excused, e.trace.excused...)
	r.Story, r.TraceHash, r.VirtualSeconds = e.trace.story.events(), e.trace.sum(), e.Now().Seconds()
}
