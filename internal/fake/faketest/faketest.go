// Package faketest lets a test drive fakes through a real SDK, with no engine and no bubble.
package faketest

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/simrun/simrun/internal/driver"
	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Bench is an http.RoundTripper. Each request moves virtual time on until it is answered.
type Bench struct {
	World   *world.World
	Gateway *wire.Gateway

	mu sync.Mutex
}

// New adds the scenario's groups through createGroup, and starts the world.
func New(w *world.World, createGroup func(*world.Group), services ...wire.Service) *Bench {
	for _, spec := range w.Scenario.Groups {
		createGroup(w.AddGroup(spec))
	}
	w.Start()
	return &Bench{World: w, Gateway: wire.NewGateway(w, services...)}
}

// Wait moves virtual time on.
func (b *Bench) Wait(d time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	end := b.World.Now() + d
	for b.World.Next() <= end {
		b.step()
	}
	b.World.Advance(end)
}

// Do changes the world as a timeline step would.
func (b *Bench) Do(change func()) {
	b.mu.Lock()
	b.World.As(world.Cause{Actor: world.Scenario}, func() { b.World.After(0, change) })
	b.mu.Unlock()
	b.Wait(0)
}

// Destroy deletes a server behind its group's back.
func (b *Bench) Destroy(server string) { b.Do(func() { b.World.Destroy(b.World.Server(server)) }) }

// Begin starts a fault of the world.
func (b *Bench) Begin(f world.Fault) (end func()) {
	b.Do(func() { b.World.Begin(&f) })
	return func() { b.Do(func() { b.World.End(&f) }) }
}

// Fail starts an API fault.
func (b *Bench) Fail(fault scenarios.APIFault) {
	b.Do(func() {
		span := &world.Fault{}
		b.World.Begin(span)
		b.Gateway.AddFault(&wire.Fault{APIFault: fault, Span: span})
	})
}

func (b *Bench) step() {
	b.World.Advance(b.World.Next())
	b.Gateway.Settle()
}

// RoundTrip implements http.RoundTripper.
func (b *Bench) RoundTrip(r *http.Request) (*http.Response, error) {
	request := &driver.Request{Method: r.Method, URL: r.URL, Header: r.Header}
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if request.Body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	a := &answer{changed: sync.NewCond(&b.mu)}
	a.cancel = b.Gateway.Submit(request, a)
	giveUp := b.World.Now() + time.Hour
	for a.status == 0 && !a.ended && b.Gateway.Err() == nil && b.World.Next() < giveUp {
		b.step()
	}
	if err := b.Gateway.Err(); err != nil {
		return nil, err
	}
	if a.status == 0 {
		return nil, errors.New("no answer")
	}
	return &http.Response{StatusCode: a.status, Header: a.header.Clone(), Body: body{a}, ContentLength: -1, Request: r}, nil
}
