package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Gateway carries requests to the services. A request is applied halfway through its latency.
type Gateway struct {
	world    *world.World
	services []Service
	ordinals map[ordinal]int
	open     map[*exchange]bool
	faults   []*Fault
	triggers []*Trigger
	past     past
	// forbidden stands behind the requests that roles refuse.
	forbidden *world.Fault
	sent      int
	err       error
}

// ordinal is what the latency of a request is counted by.
type ordinal struct {
	client int
	op     string
}

// NewGateway returns a gateway to the services.
func NewGateway(w *world.World, services ...Service) *Gateway {
	return &Gateway{
		world:     w,
		services:  services,
		ordinals:  map[ordinal]int{},
		open:      map[*exchange]bool{},
		past:      newPast(w.Scenario),
		forbidden: &world.Fault{Kind: world.Forbidden},
	}
}

// Err reports the first request that no fake knew.
func (g *Gateway) Err() error { return g.err }

// exchange is one request on its way.
type exchange struct {
	service Service
	request *driver.Request
	call    *Call
	record  *world.Request
	// sink is nil once the client has gone or has its answer.
	sink   driver.Sink
	stream *Stream
	// dropped is set if the client died before the request got through.
	dropped bool
	// heldUp is set while a fault keeps the answer back.
	heldUp bool
	// returnTrip is the second half of its latency.
	returnTrip time.Duration
}

// Submit takes a request. Cancel tells that the client has gone: the request still takes effect.
func (g *Gateway) Submit(from *world.Client, r *driver.Request, sink driver.Sink) (cancel func()) {
	i := slices.IndexFunc(g.services, func(s Service) bool { return s.Serves(r) })
	if i < 0 {
		g.unknown(r, fmt.Errorf("no fake on %s answers at that address", g.world.Scenario.Cloud))
		return func() {}
	}
	call, err := g.services[i].Parse(r)
	if err != nil {
		g.unknown(r, err)
		return func() {}
	}
	g.sent++
	x := &exchange{service: g.services[i], request: r, call: call, sink: sink, record: &world.Request{
		Client:       from,
		Op:           call.Op,
		Summary:      call.Summary,
		Groups:       call.Groups,
		Sent:         g.world.Now(),
		Ended:        world.Never,
		InCall:       g.world.Calling,
		Number:       g.sent,
		Precondition: call.Precondition,
		Incidental:   call.Incidental,
		Advisory:     call.Advisory,
		Sender:       r.Sender,
	}}
	g.open[x] = true
	latency := g.latency(ordinal{from.Number, call.Op.Name})
	x.returnTrip = latency - latency/2
	g.after(latency/2, func() { g.arrive(x) })
	return func() { g.abandon(x) }
}

func (g *Gateway) unknown(r *driver.Request, why error) {
	if g.err == nil {
		g.err = fmt.Errorf("the fakes cannot answer %s %s: %w", r.Method, r.URL, why)
	}
}

// latency depends on a client's own count of the operation, so that no other call shifts it.
func (g *Gateway) latency(of ordinal) time.Duration {
	if fixed := g.world.Scenario.API.Latency; fixed != nil {
		return *fixed
	}
	g.ordinals[of]++
	return 2*time.Millisecond + time.Duration(g.world.Hash(of.op, of.client<<40+g.ordinals[of])%8000)*time.Microsecond
}

// after sets an event that is known to change nothing by itself.
func (g *Gateway) after(d time.Duration, run func()) {
	g.world.As(world.Cause{}, func() {
		g.world.After(d, func() {
			g.past.idleEvents++
			run()
		})
	})
}

// Drop forgets the open requests of a client that is dead.
func (g *Gateway) Drop(dead *world.Client) {
	for x := range g.open {
		if x.record.Client == dead {
			x.dropped = true
			g.abandon(x)
		}
	}
}

// abandon releases a request whose client no longer waits for it.
func (g *Gateway) abandon(x *exchange) {
	r := x.record
	waited := x.sink != nil && x.heldUp
	g.release(x)
	if waited {
		g.world.Emit(world.Change{Kind: world.Abandoned, Request: r})
	}
}

func (g *Gateway) release(x *exchange) {
	x.sink, x.record.Ended = nil, min(x.record.Ended, g.world.Now())
	delete(g.open, x)
}

func (g *Gateway) arrive(x *exchange) {
	if x.dropped {
		return
	}
	if g.pull(x.call, false) {
		// What the step sets off at once comes before the request.
		g.after(time.Microsecond, func() { g.serve(x) })
		return
	}
	g.serve(x)
}

func (g *Gateway) serve(x *exchange) {
	if x.dropped {
		return
	}
	w := g.world
	response, injected := g.screen(x)
	of := g.present()
	w.As(world.Cause{Actor: world.Autoscaler, Request: x.record, Client: x.record.Client}, func() {
		w.Emit(world.Change{Kind: world.Requested, Request: x.record})
		if injected.deceit != nil {
			response = injected.deceit.deceive(w, x.call)
		} else if injected.applied {
			response, of = g.apply(x)
		}
		if injected.failure != nil {
			response = x.service.Fail(x.call, *injected.failure)
		}
		x.record.Outcome = outcome(response, injected)
		x.record.Failed = response.Status >= http.StatusBadRequest || injected.hang != nil
		x.record.Hung, x.record.Delay = injected.hang != nil, injected.delay
		x.record.FailedByFault = !injected.applied || injected.failure != nil || injected.deceit != nil
		x.heldUp = x.record.Hung || injected.delay > 0
		w.Emit(world.Change{Kind: world.Answered, Request: x.record})
	})
	for _, f := range injected.spent {
		w.End(f)
	}
	if response.Unknown != nil {
		g.unknown(x.request, response.Unknown)
		return
	}
	if injected.hang != nil {
		g.hang(x, injected.hang)
		return
	}
	x.returnTrip += injected.delay
	g.answer(x, response, of)
	if injected.applied {
		g.pull(x.call, true)
	}
}

// screen refuses a request that the client's roles forbid, and leaves any other to the faults.
func (g *Gateway) screen(x *exchange) (Response, effects) {
	if account := x.record.Client.Program.Spec.ServiceAccount; account != "" && x.call.Forbid != nil {
		if lacks, refusal := x.call.Forbid(account); lacks != nil {
			x.record.Lacks, x.record.Fault = lacks, g.forbidden
			refusal.Note += ", since its roles lack " + lacks.String()
			return refusal, effects{}
		}
	}
	return Response{}, g.inject(x)
}

func (g *Gateway) apply(x *exchange) (Response, world.Sight) {
	response := x.call.Apply()
	if x.call.Op.Write {
		g.past.writes++
		return response, g.present()
	}
	return g.recall(x, response)
}

func outcome(r Response, injected effects) string {
	text := strconv.Itoa(r.Status)
	switch {
	case injected.hang != nil:
		return "no answer"
	case r.Later != nil:
		text = "waits"
	case r.Note != "":
		text += " " + r.Note
	}
	if injected.applied && injected.failure != nil {
		text = "applied, but answered " + text
	}
	if injected.delay > 0 {
		text += ", " + injected.delay.String() + " late"
	}
	return text
}

func (g *Gateway) present() world.Sight { return world.Sight{Ever: true, Of: g.world.Now()} }

func (g *Gateway) answer(x *exchange, r Response, of world.Sight) {
	of.Boundless = r.Boundless
	switch {
	case r.Later != nil:
		r.Later(func(r Response) { g.answer(x, r, g.present()) })
	case r.Stream != nil:
		x.stream = &Stream{gateway: g, exchange: x}
		x.stream.deliver(x.returnTrip, func() {
			x.heldUp = false
			g.show(x, r.Shows, of)
			x.sink.Open(r.Status, r.Header)
		})
		r.Stream(x.stream)
	default:
		g.after(x.returnTrip, func() {
			if sink := x.sink; sink != nil {
				g.release(x)
				g.show(x, r.Shows, of)
				for _, group := range r.Mentions {
					g.world.Mention(x.record.Client, group)
				}
				sink.Reply(r.Status, r.Header, r.Body)
			}
		})
	}
}

func (g *Gateway) show(x *exchange, groups []*world.Group, of world.Sight) {
	for _, group := range groups {
		g.world.Show(x.record.Client, group, of)
	}
}

// Trigger fires a step at one of the autoscaler's requests.
type Trigger struct {
	Op string
	// After is set to fire once the request is applied, and not before.
	After bool
	// Nth counts the matching requests from 1.
	Nth  int
	Fire func()
}

// Arm starts counting requests for a trigger, which fires once.
func (g *Gateway) Arm(t *Trigger) { g.triggers = append(g.triggers, t) }

func (g *Gateway) pull(call *Call, after bool) (fired bool) {
	var due []*Trigger
	g.triggers = slices.DeleteFunc(g.triggers, func(t *Trigger) bool {
		if t.After != after || !call.Op.Matches(t.Op) {
			return false
		}
		t.Nth--
		if t.Nth > 0 {
			return false
		}
		due = append(due, t)
		return true
	})
	for _, t := range due {
		g.past.writes++
		t.Fire()
	}
	return len(due) > 0
}

// unavailable is what a zonal call gets from a zone that is down.
var unavailable = Failure{Effect: scenarios.EffectError, Status: http.StatusServiceUnavailable}
