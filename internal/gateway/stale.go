package gateway

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Staleness makes the reads that match it show the past, until Span ends.
type Staleness struct {
	scenarios.StaleReads
	// Span is the fault as the world knows it. Its Fired is called for each answer changed.
	Span *world.Fault
}

// forgetAfter is how long a read is followed without being asked again, beyond the longest lag.
const forgetAfter = 30 * time.Minute

// past serves stale reads on any fake. It follows each read that a staleReads step of the scenario
// could match, and keeps what it would have answered at each moment. A read that was never made
// before has no past, and is answered from the present.
type past struct {
	steps   []scenarios.Step
	longest time.Duration
	faults  []*Staleness
	reads   []*followedRead
	byKey   map[string]*followedRead
	// The world can have changed only if there were writes, or more events than the idle ones.
	idleEvents, writes, revision uint64
}

type followedRead struct {
	key     string
	apply   func() Response
	asked   time.Duration
	answers []pastAnswer
}

type pastAnswer struct {
	from     time.Duration
	response Response
}

func newPast(sc *scenarios.Scenario) past {
	p := past{byKey: map[string]*followedRead{}}
	for _, step := range sc.Timeline {
		p.expect(step)
	}
	return p
}

func (p *past) expect(step scenarios.Step) {
	if step.StaleReads != nil {
		p.steps = append(p.steps, step)
		p.longest = max(p.longest, step.StaleReads.Lag)
	}
}

// Expect tells of a step that the scenario lacks, so that the past is kept for it from now on.
func (g *Gateway) Expect(step scenarios.Step) { g.past.expect(step) }

// mayNeed reports whether a step can still make op stale.
func (p *past) mayNeed(op catalog.Op, now time.Duration) bool {
	return slices.ContainsFunc(p.steps, func(s scenarios.Step) bool {
		over := s.Repeat == nil && s.Before == "" && s.After == "" && s.StaleReads.For > 0 && now > s.At+s.StaleReads.For
		return !over && op.Matches(s.StaleReads.Op)
	})
}

// AddStaleness starts a fault.
func (g *Gateway) AddStaleness(s *Staleness) { g.past.faults = append(g.past.faults, s) }

// falsified records a stale answer.
func (g *Gateway) falsified(x *exchange, s *Staleness) {
	g.world.Emit(world.Change{Kind: world.Misled, Request: x.record, Fault: s.Span})
	s.Span.Fire()
}

// staleness returns the matching fault with the longest lag, or nil.
func (g *Gateway) staleness(x *exchange) (longest *Staleness) {
	g.past.faults = slices.DeleteFunc(g.past.faults, func(s *Staleness) bool { return s.Span.Ended() })
	for _, s := range g.past.faults {
		if x.call.Op.Matches(s.Op) && s.Span.Hits(x.record.Client) && (longest == nil || s.Lag > longest.Lag) {
			longest = s
		}
	}
	return longest
}

// Settle remembers the present for stale reads. Call it after the events of each instant.
func (g *Gateway) Settle() {
	p, now := &g.past, g.world.Now()
	revision := g.world.EventsRun() - p.idleEvents + p.writes
	if len(p.reads) == 0 || revision == p.revision {
		return
	}
	p.revision = revision
	p.reads = slices.DeleteFunc(p.reads, func(r *followedRead) bool {
		if now-r.asked > p.longest+forgetAfter {
			delete(p.byKey, r.key)
			return true
		}
		r.remember(r.apply(), now, p.longest)
		return false
	})
}

func (r *followedRead) remember(response Response, now, keep time.Duration) {
	if n := len(r.answers); n == 0 || !same(r.answers[n-1].response, response) {
		r.answers = append(r.answers, pastAnswer{now, response})
	}
	for len(r.answers) > 1 && r.answers[1].from <= now-keep {
		r.answers = r.answers[1:]
	}
}

func same(a, b Response) bool { return a.Status == b.Status && bytes.Equal(a.Body, b.Body) }

// recall returns the answer to a read, and the moment that it shows.
func (g *Gateway) recall(x *exchange, fresh Response) (Response, world.Sight) {
	p, now := &g.past, g.world.Now()
	if fresh.Stream != nil || fresh.Later != nil || !p.mayNeed(x.call.Op, now) {
		return fresh, g.present()
	}
	key := strings.Join([]string{
		x.call.Op.Name, x.call.Summary, x.call.Identity, x.request.URL.String(), x.request.Header.Get("Accept"),
	}, " ")
	r := p.byKey[key]
	if r == nil {
		r = &followedRead{key: key, apply: x.call.Apply}
		p.byKey[key] = r
		p.reads = append(p.reads, r)
	}
	r.asked = now
	r.remember(fresh, now, p.longest)
	stale := g.staleness(x)
	if stale == nil {
		return fresh, g.present()
	}
	then := r.answers[0]
	for _, answer := range r.answers {
		if answer.from <= now-stale.Lag {
			then = answer
		}
	}
	if same(then.response, fresh) {
		return fresh, g.present()
	}
	g.falsified(x, stale)
	then.response.Note = strings.TrimSpace(then.response.Note + " stale")
	return then.response, world.Sight{Ever: true, Of: max(now-stale.Lag, then.from), Stale: true}
}
