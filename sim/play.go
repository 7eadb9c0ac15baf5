package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/engine/inprocess"
	"github.com/simrun/simrun/internal/goals"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/invariants"
	_ "github.com/simrun/simrun/providers/fake/builtin" // The clouds that a scenario can name.
	"github.com/simrun/simrun/scenarios"
)

// run is an engine, with the invariants and the trace that follow it.
type run struct {
	*engine.Engine
	judges *judges
	trace  *recorder
}

func play(
	ctx context.Context,
	t *testing.T,
	sc *scenarios.Scenario,
	plan *autoscaler.Plan,
	opts Options,
	r *Result,
) error {
	if plan.Main == nil && slices.ContainsFunc(sc.Timeline, func(s scenarios.Step) bool { return s.Call != nil }) {
		return &autoscaler.Skip{Reason: "a call step needs an autoscaler that runs in-process"}
	}
	p, err := newRun(sc, plan, opts)
	if err != nil {
		return err
	}
	if plan.Study.Brief {
		p.endWhenIdle()
	}
	switch {
	case plan.Driver != nil:
		study := plan.Study
		err = plan.Driver(ctx, p.Engine, driver.Options{Patience: opts.Patience, Callers: study.Suspect, Lines: study.Lines})
	case plan.Main != nil:
		var reachable bool
		// The reference's own log would only repeat the story.
		logs := opts.Trace != nil || plan.Identity.Kind != scenarios.KindReference
		bubble := inprocess.Options{Patience: cmp.Or(opts.Patience, 30*time.Second), Logs: logs}
		for _, cloud := range registry.Catalog().Clouds {
			bubble.Hidden = append(bubble.Hidden, cloud.Access.Hidden...)
		}
		reachable, err = inprocess.Run(ctx, t, p.Engine, plan, bubble)
		if !reachable {
			return err
		}
	default:
		err = runUnattended(ctx, p.Engine)
	}
	err = cmp.Or(p.Err(), err)
	if err == nil && !p.Done() {
		err = errors.New("the run stopped before its end")
	}
	p.finish(r, err == nil)
	if err == nil {
		p.nameCallers(ctx, sc, plan, opts, r)
	}
	return err
}

func newRun(sc *scenarios.Scenario, plan *autoscaler.Plan, opts Options) (*run, error) {
	kind, ok := registry.Find(sc.Cloud)
	if !ok {
		return nil, fmt.Errorf("there is no cloud called %q", sc.Cloud)
	}
	w := world.New(cmp.Or(plan.Scenario, sc), kind.Naming)
	w.Manifests.Definitions = plan.Definitions
	w.MarksOn = func(g scenarios.Group) catalog.Marks { return plan.Together(g).Marks }
	if len(w.Clients) > 1 {
		namePrograms(w, plan)
	}
	p := &run{trace: newRecorder(w, opts.Trace)}
	p.Engine = engine.New(w, kind.New, p.trace)

	setup := judge.Setup{CloudBounds: kind.Bounds, PriceOps: kind.PriceOps, Report: p.trace.violation}
	for _, invariant := range invariants.List(opts.Invariants...) {
		setup.Invariants = append(setup.Invariants, judge.Of(invariant))
	}
	all, err := newJudges(p.Engine, plan, setup)
	if err != nil {
		return nil, err
	}
	p.judges, p.trace.judges, p.trace.owner = all, all, goals.New(p.Cluster, all.whole, p.trace.harm)
	p.Start(sc.Duration)
	if p.Err() == nil {
		p.trace.opening()
	}
	return p, p.Err()
}

// namePrograms tells the world what really runs, since a binary can take the place of the autoscaler's kind.
func namePrograms(w *world.World, plan *autoscaler.Plan) {
	for i, one := range plan.Programs() {
		w.Programs[i].Name = cmp.Or(one.Identity.Name, w.Programs[i].Name)
	}
	w.TenderOf = func(g scenarios.Group) *world.Program {
		if i := plan.Tender(g); i >= 0 {
			return w.Programs[i]
		}
		return nil
	}
}

func runUnattended(ctx context.Context, e *engine.Engine) error {
	for !e.Done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		e.Advance(e.Next())
	}
	return nil
}

// finish fills in the result. The checks that are due at the end are made only if it got there.
func (p *run) finish(r *Result, complete bool) {
	if complete {
		r.Figures = figuresOf(p.World)
	}
	for _, s := range p.World.Steps {
		r.Steps = append(r.Steps, StepResult{Line: s.Line, Verb: s.Verb(), Fired: s.Fired})
	}
	harms, states := p.trace.owner.Finish(complete)
	for _, h := range harms {
		r.Harm = append(r.Harm, Harm{
			Goal: h.Goal, Workload: h.Workload, Group: h.Group, AtSeconds: h.At.Seconds(), Seconds: h.Length.Seconds(),
			Message: h.Message, Pods: h.Pods, Why: h.Why,
		})
	}
	for _, s := range states {
		r.Goals = append(r.Goals, InvariantState(s))
	}
	for _, s := range p.judges.finish(complete) {
		r.Invariants = append(r.Invariants, InvariantState(s))
	}
	for _, g := range p.World.Groups {
		span := p.trace.targets[g]
		r.Groups[g.Name] = GroupResult{
			Target: g.Target, Servers: g.Count.Servers, Ready: g.Count.Ready,
			LowestTarget: span.Min, HighestTarget: span.Max,
		}
	}
	for i, id := range r.programs() {
		id.Version = cmp.Or(p.Version(p.World.Programs[i]), id.Version)
	}
	r.Faults, r.Forbidden = p.trace.faults, p.trace.forbidden
	r.Violations, r.Excused = append(r.Violations, p.trace.violations...), append(r.Excused, p.trace.excused...)
	r.Story, r.TraceHash, r.VirtualSeconds = p.trace.story.events(), p.trace.sum(), p.Now().Seconds()
}
