package engine

import (
	"errors"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/world"
)

// Caller is a process that takes call steps. It tells the engine through BeginCall and EndCall.
type Caller interface{ Offer(autoscaler.Call) }

// callQueue hands the autoscaler one call at a time.
type callQueue struct {
	waiting []*attempt
	// offered is set while the first has been handed over, and release once it has begun.
	offered bool
	release func()
}

// attempt is one try of a call step.
type attempt struct {
	*step
	servers        []*world.Server
	times, retries int
}

func (e *Engine) call(s *step) {
	a := &attempt{step: s, times: s.Call.Times, retries: s.Call.Retries}
	for _, name := range s.Call.DeleteNodes {
		server := e.World.Server(name)
		if server == nil {
			return
		}
		a.servers = append(a.servers, server)
	}
	e.queueCall(a)
}

func (e *Engine) queueCall(a *attempt) {
	e.calls.waiting = append(e.calls.waiting, a)
	e.offerCall()
}

func (e *Engine) offerCall() {
	q := &e.calls
	if q.offered || len(q.waiting) == 0 || !e.hosts[0].client.Running {
		return
	}
	q.offered = true
	a := q.waiting[0]
	call := autoscaler.Call{
		Group:              a.Call.Group,
		IncreaseSize:       a.Call.IncreaseSize,
		DecreaseTargetSize: a.Call.DecreaseTargetSize,
	}
	for _, server := range a.servers {
		call.DeleteNodes = append(call.DeleteNodes, apiserver.LastSeen(e.World, server))
	}
	e.hosts[0].process.(Caller).Offer(call)
}

// BeginCall tells that the autoscaler has taken up the call that it was offered.
func (e *Engine) BeginCall() {
	a := e.calls.waiting[0]
	a.fire()
	e.witness.Note(e.hosts[0].client, "the call begins")
	e.World.Calling = true
	var ends []func()
	for _, server := range a.servers {
		ends = append(ends, e.World.BeginCall(server))
		// A provider goes by the id, which a recreated server inherits.
		for _, heir := range server.Group.Servers {
			if heir != server && heir.ProviderID == server.ProviderID {
				ends = append(ends, e.World.BeginCall(heir))
			}
		}
	}
	e.calls.release = func() {
		e.World.Calling = false
		for _, end := range ends {
			end()
		}
	}
}

// EndCall tells how the call in progress has ended.
func (e *Engine) EndCall(err error) {
	q := &e.calls
	a := q.waiting[0]
	q.release()
	q.waiting, q.offered, q.release = q.waiting[1:], false, nil
	if err == nil {
		e.witness.Note(e.hosts[0].client, "the call succeeds")
	} else {
		e.witness.Note(e.hosts[0].client, "the call fails: "+err.Error())
	}
	if err != nil && a.retries > 0 {
		a.retries--
	} else {
		e.World.Emit(world.Change{Kind: world.CallEnded, Step: a.record, Err: err})
		a.times, a.retries = a.times-1, a.Call.Retries
	}
	if a.times > 0 {
		e.World.After(a.Call.Every, func() { e.queueCall(a) })
	}
	e.offerCall()
}

// abortCall fails the call in progress. One that had not begun waits for the autoscaler's next life.
func (e *Engine) abortCall() {
	if e.calls.release != nil {
		e.EndCall(errors.New("the autoscaler ended during the call"))
	}
	e.calls.offered = false
}
