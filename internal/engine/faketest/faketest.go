// Package faketest gives the tests of the fakes a hand-turned engine, and their way into its world.
package faketest

import (
	"errors"
	"time"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Bench is an http.RoundTripper. Each request moves virtual time on until it is answered.
type Bench struct{ *engine.Manual }

// New starts the scenario on a cloud.
func New(sc *scenarios.Scenario, on cloud.Definition) *Bench {
	b := &Bench{engine.NewManual(world.New(sc, on.Naming), on.New)}
	b.Wait(0)
	return b
}

// Wait moves virtual time on. It panics if the harness has, so that no test can miss that.
func (b *Bench) Wait(d time.Duration) {
	err := b.Use(func(e *engine.Engine) { e.Advance(e.Now() + d) })
	if failure, panicked := errors.AsType[*engine.Failure](err); panicked {
		panic(failure.Message + "\n" + failure.Stacks)
	}
}

// Do changes the world as a timeline step would.
func (b *Bench) Do(change func()) {
	_ = b.Use(func(e *engine.Engine) { // Wait looks at the error.
		e.World.As(world.Cause{Actor: world.Scenario}, func() { e.World.After(0, change) })
	})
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
	b.Do(func() { b.Schedule(&scenarios.Step{At: b.Now(), APIFault: &fault}) })
}

// Plain builds a cloud that has only the first servers of each group, and the services that it is given.
func Plain(identify func(*world.Group) world.Identity, services ...gateway.Service) cloud.Definition {
	return cloud.Definition{New: func(w *world.World, _ *apiserver.API) cloud.Cloud {
		return plain{world: w, identify: identify, services: services}
	}}
}

// plain embeds a nil Cloud, since no test of it resizes, deletes or rolls out a group.
type plain struct {
	cloud.Cloud
	world    *world.World
	identify func(*world.Group) world.Identity
	services []gateway.Service
}

func (p plain) Services() []gateway.Service { return p.services }

func (p plain) CreateGroup(g *world.Group) {
	for range g.Target {
		p.world.AddFirstServer(g, g.Spec.Zones[0], p.identify(g))
	}
}
