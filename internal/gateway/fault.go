package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Fault fails or delays the requests that match it, until Span ends.
type Fault struct {
	scenarios.APIFault
	// Span is the fault as the world knows it. Its Fired is called for each request that it hits.
	Span *world.Fault

	began time.Duration
	// tokens is how many requests its rate would let through at once, as of refilled.
	tokens   float64
	refilled time.Duration
	seen     int
}

// AddFault starts a fault.
func (g *Gateway) AddFault(f *Fault) {
	f.began, f.refilled, f.tokens = g.world.Now(), g.world.Now(), f.burst()
	g.faults = append(g.faults, f)
}

// effects is what the faults do to one request.
type effects struct {
	applied bool
	failure *Failure
	delay   time.Duration
	// hang is the fault that leaves it unanswered.
	hang *Fault
	// deceit is the fault that answers with a success which is none.
	deceit *Fault
	// spent holds the faults whose count this request uses up.
	spent []*world.Fault
}

// splitTimeout is how long a front end waits for a zone that it cannot reach.
const splitTimeout = time.Minute

func (g *Gateway) inject(x *exchange) effects {
	s := effects{applied: true}
	call := x.call
	if call.Zone != "" {
		if f := g.world.ZoneFault(call.Zone, world.ZoneOutage); f != nil {
			g.recordHit(x, f)
			return effects{failure: &unavailable}
		}
		if f := g.world.ZoneFault(call.Zone, world.ZoneSplit); f != nil {
			g.recordHit(x, f)
			return effects{
				failure: &Failure{Effect: scenarios.EffectError, Status: http.StatusGatewayTimeout},
				delay:   splitTimeout,
			}
		}
	}
	g.faults = slices.DeleteFunc(g.faults, func(f *Fault) bool { return f.Span.Ended() })
	for _, f := range g.faults {
		if !f.Span.Hits(x.record.Client) || !f.matches(g.world, call) {
			continue
		}
		if f.Skip > 0 {
			f.Skip--
			continue
		}
		if f.spares(g.world) {
			continue
		}
		if f.Effect != scenarios.EffectDelay && (s.failure != nil || s.hang != nil || s.deceit != nil) {
			continue
		}
		f.Span.Fire()
		if x.record.Fault == nil || f.Effect != scenarios.EffectDelay {
			x.record.Fault = f.Span
		}
		f.afflict(&s)
		f.Count--
		if f.Count == 0 {
			s.spent = append(s.spent, f.Span)
		}
	}
	return s
}

func (g *Gateway) recordHit(x *exchange, f *world.Fault) {
	x.record.Fault = f
	f.Fire()
}

func (f *Fault) matches(w *world.World, call *Call) bool {
	switch {
	case !call.Op.Matches(f.Op), f.Effect == scenarios.EffectFailLater && call.FailLater == nil:
		return false
	case f.Effect == scenarios.EffectFalseRead:
		return !call.Op.Write && w.Misreport(f.Group, *f.Size, func() { call.Apply() })
	}
	return f.Group == "" || slices.ContainsFunc(call.Groups, func(g *world.Group) bool { return g.Name == f.Group })
}

func (f *Fault) deceive(w *world.World, call *Call) (response Response) {
	if f.Effect == scenarios.EffectFailLater {
		response = call.FailLater(f.Code)
		if response.Status < http.StatusBadRequest {
			response.Note = strings.TrimSpace(response.Note + " but its operation will fail")
		}
		return response
	}
	w.Misreport(f.Group, *f.Size, func() { response = call.Apply() })
	response.Note = fmt.Sprintf("with a false size of %d for %s", *f.Size, f.Group)
	return response
}

func (f *Fault) burst() float64 { return cmp.Or(float64(f.Burst), max(f.Rate, 1)) }

// spares reports whether a request that matches is within the rate, or outside the share.
func (f *Fault) spares(w *world.World) bool {
	if f.Rate > 0 {
		f.tokens = min(f.tokens+float64(f.Rate*(w.Now()-f.refilled).Seconds()), f.burst())
		f.refilled = w.Now()
		if f.tokens >= 1 {
			f.tokens--
			return true
		}
	}
	if f.Share == 0 {
		return false
	}
	f.seen++
	chance := float64(w.Hash("share/"+f.Op+"/"+f.Group+"/"+f.Effect, f.seen)>>11) / (1 << 53)
	return chance >= float64(f.Share)
}

func (f *Fault) afflict(s *effects) {
	s.delay += f.Delay
	switch f.Effect {
	case scenarios.EffectDelay:
	case scenarios.EffectHang:
		s.applied, s.hang = false, f
	case scenarios.EffectFailLater, scenarios.EffectFalseRead:
		s.deceit = f
	case scenarios.EffectLostReply:
		s.failure = &Failure{Effect: scenarios.EffectError, Status: f.Status, Code: f.Code}
	default:
		s.applied, s.failure = false, &Failure{Effect: f.Effect, Status: f.Status, Code: f.Code}
	}
}

// hang leaves a request unanswered. Its connection breaks when the fault's time is up, if it has
// one. A spent count frees nobody: a client with no timeout stays stuck, as it really would.
func (g *Gateway) hang(x *exchange, f *Fault) {
	if f.For == 0 {
		return
	}
	g.after(f.began+f.For-g.world.Now(), func() {
		if sink := x.sink; sink != nil {
			g.abandon(x)
			sink.Reset()
		}
	})
}
