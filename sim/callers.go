package sim

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// nameCallers gives each violation the autoscaler's own frames: those of its crash, or those that sent
// the request at fault.
func (p *run) nameCallers(ctx context.Context, sc *scenarios.Scenario, plan *autoscaler.Plan, opts Options, r *Result) {
	requests := p.trace.atFault
	// planOf returns that of the program which sent a violation's request, or else is at fault.
	planOf := func(i int) (*autoscaler.Plan, *Identity) {
		at := slices.Index(r.programs(), r.programOf(r.Violations[i]))
		if request := p.trace.atFault[i]; request != nil {
			at = slices.Index(p.World.Programs, request.Client.Program)
		}
		return plan.Programs()[at], r.programs()[at]
	}
	untraceable, traceable := make([]error, len(requests)), false
	for i, request := range requests {
		if own, _ := planOf(i); request != nil && plan.Driver != nil {
			untraceable[i] = own.Traceable()
			traceable = traceable || untraceable[i] == nil
		}
	}
	var unrepeated error
	if traceable && !plan.Study.Suspect {
		requests, unrepeated = replay(ctx, sc, plan, opts, requests)
	}
	for i, request := range requests {
		v, program, untraced := &r.Violations[i], source.InProcess(), cmp.Or(untraceable[i], unrepeated)
		own, id := planOf(i)
		if plan.Driver != nil {
			program = own.Program
		}
		frames := source.Parse(v.Stack)
		if request != nil && request.Sender != nil {
			frames = request.Sender()
		}
		for _, f := range program.Own(frames) {
			v.Callers = append(v.Callers, Caller{f.Function, f.File, f.Line, program.Link(f, id.Version)})
		}
		switch {
		case request == nil || v.Callers != nil:
		case untraced != nil:
			v.Untraced = "the binary cannot be traced: " + untraced.Error()
		case frames == nil:
			v.Untraced = "requests that look alike were sent at once, or this one did not go through net/http"
		default:
			v.Untraced = "a library sent the request from a goroutine of its own"
		}
	}
}

// replay runs a binary again, as far as the last of the requests, and returns them with their senders.
// Stopping at each request is slow, so a run that passes never does.
func replay(
	ctx context.Context,
	sc *scenarios.Scenario,
	plan *autoscaler.Plan,
	opts Options,
	requests []*world.Request,
) ([]*world.Request, error) {
	// The caller's trace and invariants must not see the run twice.
	again, err := newRun(sc, plan, Options{})
	if err != nil {
		return requests, err
	}
	traced, awaited := slices.Clone(requests), map[int]*world.Request{}
	for _, request := range requests {
		if request != nil {
			awaited[request.Number] = request
		}
	}
	again.World.Observe(func(c *world.Change) {
		if c.Kind != world.Requested || awaited[c.Request.Number] == nil {
			return
		}
		first := awaited[c.Request.Number]
		if first.Op != c.Request.Op || first.Summary != c.Request.Summary {
			err = errors.New("it did not repeat its requests when it was run again")
			again.End()
			return
		}
		for i := range traced {
			if traced[i] == first {
				traced[i] = c.Request
			}
		}
		delete(awaited, first.Number)
		if len(awaited) == 0 {
			again.End()
		}
	})
	failure := plan.Driver(ctx, again.Engine, driver.Options{Patience: opts.Patience, Callers: true})
	return traced, cmp.Or(failure, err)
}
