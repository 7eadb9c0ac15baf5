package engine

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/autoscaler/marks"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// longestWait is how much virtual time a request may take, unless its context allows less.
const longestWait = time.Hour

// Manual turns an engine for a test that has no autoscaler and no bubble. Time moves only when the
// test says so, or for as long as a request takes. Any goroutine may call its methods.
type Manual struct {
	*Engine
	mu sync.Mutex
}

// NewManual starts a world that has no group yet. It has no end.
func NewManual(w *world.World, build cloud.Builder) *Manual {
	w.MarksOn = func(scenarios.Group) catalog.Marks { return marks.Any }
	m := &Manual{Engine: New(w, build, unwitnessed{})}
	m.Start(world.Never)
	m.Advance(0)
	return m
}

type unwitnessed struct{}

func (unwitnessed) Note(*world.Client, string) {}
func (unwitnessed) Log(*world.Client, string)  {}
func (unwitnessed) Fault(string, *world.Fault) {}
func (unwitnessed) Settle()                    {}

// Use lets use have the engine to itself. The error says why the simulation cannot go on.
func (m *Manual) Use(use func(*Engine)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	use(m.Engine)
	return m.Err()
}

// RoundTrip moves time on until the request is answered.
func (m *Manual) RoundTrip(r *http.Request) (*http.Response, error) {
	request, err := driver.ReadRequest(r)
	err = cmp.Or(err, r.Context().Err())
	if err != nil {
		return nil, err
	}
	patience := longestWait
	if deadline, ok := r.Context().Deadline(); ok {
		// Rounding keeps the real time that has passed since the deadline was set out of the virtual clock.
		patience = min(patience, max(time.Until(deadline).Round(time.Second), time.Second))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	a := &answer{changed: sync.NewCond(&m.mu)}
	a.cancel = m.Submit(request, a)
	giveUp := m.Now() + patience
	for a.status == 0 && a.end == nil && m.Err() == nil && m.Now() < giveUp {
		m.Advance(min(m.Next(), giveUp))
	}
	if m.Err() != nil || a.status == 0 {
		a.cancel()
		return nil, cmp.Or(m.Err(), a.end, fmt.Errorf("no answer within %s: %w", patience, context.DeadlineExceeded))
	}
	response := driver.NewResponse(r, a.status, a.header)
	response.Body = a.open(r.Context())
	return response, nil
}
