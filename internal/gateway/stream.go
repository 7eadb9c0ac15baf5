package gateway

import (
	"time"

	"github.com/simrun/simrun/internal/world"
)

// Stream is an answer that stays open, such as a watch. What it is sent arrives in order.
type Stream struct {
	gateway  *Gateway
	exchange *exchange
	// last is when the latest delivery is due.
	last   time.Duration
	closed bool
}

// Closed reports whether the stream has ended or the client has gone. A fake then forgets it.
func (s *Stream) Closed() bool { return s.closed || s.exchange.sink == nil }

// Client is who listens.
func (s *Stream) Client() *world.Client { return s.exchange.record.Client }

// Send sends a chunk that shows some groups as they are. It must not be changed afterwards. Stale
// reads do not hold it up: it has no past to show, and the wait would add to the client's lag.
func (s *Stream) Send(chunk []byte, shows ...*world.Group) {
	if !s.Closed() {
		s.send(0, s.gateway.present(), chunk, shows)
	}
}

// SendNews is Send for what happened at some time. Stale reads hold it until their lag after that.
func (s *Stream) SendNews(happened time.Duration, chunk []byte, shows ...*world.Group) {
	if s.Closed() {
		return
	}
	g, of := s.gateway, s.gateway.present()
	var delay time.Duration
	if stale, age := g.staleness(s.exchange), g.world.Now()-happened; stale != nil && age < stale.Lag {
		delay, of.Of, of.Stale = stale.Lag-age, happened, true
		g.falsified(s.exchange, stale)
	}
	s.send(delay, of, chunk, shows)
}

func (s *Stream) send(delay time.Duration, of world.Sight, chunk []byte, shows []*world.Group) {
	s.deliver(delay, func() {
		s.gateway.show(s.exchange, shows, of)
		s.exchange.sink.Send(chunk)
	})
}

// Close ends the stream once all that was sent has arrived.
func (s *Stream) Close() {
	if s.Closed() {
		return
	}
	s.closed = true
	s.deliver(0, func() {
		sink := s.exchange.sink
		s.gateway.release(s.exchange)
		sink.Close()
	})
}

func (s *Stream) deliver(delay time.Duration, arrive func()) {
	now := s.gateway.world.Now()
	s.last = max(s.last, now+delay)
	s.gateway.after(s.last-now, func() {
		if s.exchange.sink != nil {
			arrive()
		}
	})
}
